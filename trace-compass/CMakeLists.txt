install(DIRECTORY ./ DESTINATION ${CMAKE_INSTALL_DATADIR}/rocm-lttng/trace-compass
  FILES_MATCHING PATTERN "*.xml")

# `rocm-lttng view` writes these into each workspace, so the program holds them as C strings.
foreach(name rocm-lttng.xml workbench.xmi)
  string(MAKE_C_IDENTIFIER ${name} symbol)
  file(READ ${name} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes ${bytes})
  file(CONFIGURE OUTPUT ${symbol}.c CONTENT "const char embedded_${symbol}[] = \"${bytes}\";\n")
  target_sources(core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
endforeach()
