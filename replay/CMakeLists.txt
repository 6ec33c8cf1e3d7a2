# A library for each group of folders. Each may use only those above it.
function(sources_of variable)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${patterns})
  list(FILTER found EXCLUDE REGEX "/(isolation|clock_plugin)\\.c$")
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

add_library(rocm-lttng-isolation SHARED session/isolation.c)
target_link_libraries(rocm-lttng-isolation PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(rocm-lttng-isolation PRIVATE ${URCU_INCLUDE_DIRS})

add_library(rocm-lttng-clock MODULE session/clock_plugin.c)
target_link_libraries(rocm-lttng-clock PRIVATE rocm-lttng-isolation ${LTTNG_UST_COMMON})
target_include_directories(rocm-lttng-clock PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
set_target_properties(rocm-lttng-clock PROPERTIES INSTALL_RPATH $ORIGIN)

# These two link no part of LTTng.
sources_of(sources base model order filter input)
add_library(reader STATIC ${sources})
target_link_libraries(reader PUBLIC PkgConfig::GLIB PkgConfig::JSON PkgConfig::SQLITE
  PkgConfig::URCU PkgConfig::YAML Threads::Threads m sanitizers)

sources_of(sources trace clock)
add_library(clock STATIC ${sources})
target_link_libraries(clock PUBLIC reader PkgConfig::BABELTRACE)
set_target_properties(reader clock PROPERTIES POSITION_INDEPENDENT_CODE ON)

sources_of(sources session)
add_library(session STATIC ${sources})
target_link_libraries(session PUBLIC
  clock rocm-lttng-isolation PkgConfig::LTTNG_CTL ${CMAKE_DL_LIBS})
add_dependencies(session rocm-lttng-clock rocm-lttng-guest rocm-lttng-providers)

sources_of(sources cli)
add_library(cli STATIC ${sources})
target_link_libraries(cli PUBLIC reader)

sources_of(sources analysis output commands)
add_executable(rocm-lttng ${sources})
target_link_libraries(rocm-lttng PRIVATE cli session)
target_compile_definitions(rocm-lttng PRIVATE ROCM_LTTNG_VERSION="${PROJECT_VERSION}")
file(RELATIVE_PATH bin_to_modules
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/rocm-lttng)
set_target_properties(rocm-lttng PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH $ORIGIN/${bin_to_modules})

install(TARGETS rocm-lttng)
install(TARGETS rocm-lttng-clock rocm-lttng-isolation DESTINATION ${MODULE_DIR})

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(part ${part} DIRECTORY)
  add_subdirectory(${part})
endforeach()
