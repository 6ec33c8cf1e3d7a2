set(sources fire.c rocm_api.c rocm_gpu.c rocm_info.c rocm_memory.c rocm_metric.c)

add_library(rocm-lttng-providers MODULE ${sources})
target_link_libraries(rocm-lttng-providers PRIVATE PkgConfig::LTTNG_UST sanitizers)

add_library(rocm-lttng-user-providers MODULE ${sources} user_hooks.c)
target_compile_definitions(rocm-lttng-user-providers PRIVATE USER_SESSION_PROVIDERS)
target_link_libraries(rocm-lttng-user-providers PRIVATE PkgConfig::LTTNG_UST ${LTTNG_UST_COMMON} sanitizers)

install(TARGETS rocm-lttng-providers rocm-lttng-user-providers DESTINATION ${MODULE_DIR})
