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
  message(STATUS "There will be no man pages, since lowdown is not installed.")
endif()

# Only make-tarball builds this, since it needs the static C library.
add_executable(bundle-exec EXCLUDE_FROM_ALL bundle_exec.c)
target_link_options(bundle-exec PRIVATE -static)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rocm-lttng authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "LTTng traces and answers from the output of ROCm's profilers")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Replays the output of ROCm's and PyTorch's profilers as LTTng traces, on one
timeline with Linux's, and says why the GPUs were idle and which rank was late.
Includes a Babeltrace 2 plugin and analyses for Trace Compass.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, lttng-modules-dkms, python3-bt2")
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_DEBIAN_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_LICENSE MIT)
# These folders belong to other packages.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
  ${CMAKE_INSTALL_FULL_LIBDIR}/babeltrace2 ${CMAKE_INSTALL_FULL_LIBDIR}/babeltrace2/plugins
  ${CMAKE_INSTALL_FULL_MANDIR} ${CMAKE_INSTALL_FULL_MANDIR}/man1 ${CMAKE_INSTALL_FULL_MANDIR}/man7
  ${CMAKE_INSTALL_FULL_DATADIR}/bash-completion
  ${CMAKE_INSTALL_FULL_DATADIR}/bash-completion/completions)

# The build adapts to LTTng's minor version, and the libraries' names do not say which it was.
if(ROCM_LTTNG_WITH_LTTNG)
  string(REGEX MATCH "^([0-9]+)\\.([0-9]+)" lttng ${LTTNG_CTL_VERSION})
  math(EXPR next_minor "${CMAKE_MATCH_2} + 1")
  set(next ${CMAKE_MATCH_1}.${next_minor})
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "lttng-tools (>= ${lttng}), lttng-tools (<< ${next}~), babeltrace2")
  set(CPACK_RPM_PACKAGE_REQUIRES "lttng-tools >= ${lttng}, lttng-tools < ${next}, babeltrace2")
endif()
include(CPack)
