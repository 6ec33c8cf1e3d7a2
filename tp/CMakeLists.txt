# The rocm_linux provider is a module of its own.
file(GLOB sources CONFIGURE_DEPENDS fire.c rocm_*.c)
list(FILTER sources EXCLUDE REGEX "/rocm_linux\\.c$")

# See gather.h. The sanitized build has the plain probes, so that the tests cover both kinds.
option(ROCM_LTTNG_PLAIN_PROBES "Use LTTng's probes unchanged, which is slower" ${ROCM_LTTNG_SANITIZE})
add_compile_definitions($<$<BOOL:${ROCM_LTTNG_PLAIN_PROBES}>:PLAIN_PROBES>)

add_library(rocm-lttng-providers MODULE ${sources})
target_link_libraries(rocm-lttng-providers PRIVATE PkgConfig::LTTNG_UST sanitizers)

add_library(rocm-lttng-user-providers MODULE ${sources} user_hooks.c)
target_compile_definitions(rocm-lttng-user-providers PRIVATE USER_SESSION_PROVIDERS)
target_link_libraries(rocm-lttng-user-providers PRIVATE PkgConfig::LTTNG_UST ${LTTNG_UST_COMMON} sanitizers)

install(TARGETS rocm-lttng-providers rocm-lttng-user-providers DESTINATION ${MODULE_DIR})
