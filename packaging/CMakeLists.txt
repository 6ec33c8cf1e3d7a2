install(FILES ../README.md TYPE DOC)
install(FILES ../LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY ../docs TYPE DOC)
install(FILES completion.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME rocm-lttng)

find_program(LOWDOWN lowdown)
if(LOWDOWN)
  file(GLOB pages CONFIGURE_DEPENDS ../docs/*.md)
  add_custom_command(OUTPUT man/man1/rocm-lttng.1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-man-pages
      $<TARGET_FILE:rocm-lttng> ${PROJECT_SOURCE_DIR}/docs man
    DEPENDS rocm-lttng make-man-pages ${pages})
  add_custom_target(man-pages ALL DEPENDS man/man1/rocm-lttng.1)
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man/ TYPE MAN)
else()
  message(WARNING "There will be no man pages, since lowdown is not installed.")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rocm-lttng authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "LTTng traces and answers from the output of ROCm's profilers")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Replays the databases of rocprofv3 and rocprofiler-systems as LTTng traces,
on one timeline with the kernel's, and says why the GPUs were idle. Includes a
Babeltrace 2 plugin and analyses for Trace Compass.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The build adapts to LTTng's minor version, and the libraries' names do not say which it was.
string(REGEX MATCH "^([0-9]+)\\.([0-9]+)" lttng ${LTTNG_CTL_VERSION})
math(EXPR next_minor "${CMAKE_MATCH_2} + 1")
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "lttng-tools (>= ${lttng}), lttng-tools (<< ${CMAKE_MATCH_1}.${next_minor}~), babeltrace2")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, lttng-modules-dkms, python3-bt2")
include(CPack)
