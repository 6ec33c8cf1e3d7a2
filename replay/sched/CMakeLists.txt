# libseccomp is used only for its table of system call names.
pkg_check_modules(DW REQUIRED IMPORTED_TARGET GLOBAL libdw)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET GLOBAL libseccomp)
pkg_check_modules(TRACEEVENT REQUIRED IMPORTED_TARGET GLOBAL libtraceevent)
target_link_libraries(core PUBLIC PkgConfig::DW PkgConfig::SECCOMP PkgConfig::TRACEEVENT)

add_library(rocm-lttng-linux-provider MODULE ${PROJECT_SOURCE_DIR}/tp/rocm_linux.c)
target_link_libraries(rocm-lttng-linux-provider PRIVATE PkgConfig::LTTNG_UST sanitizers)
add_dependencies(core-with-lttng rocm-lttng-linux-provider)
install(TARGETS rocm-lttng-linux-provider DESTINATION ${MODULE_DIR})
