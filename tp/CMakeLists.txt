set(sources fire.c rocm_api.c rocm_gpu.c rocm_info.c rocm_memory.c rocm_metric.c)

add_library(rocm-lttng-providers MODULE ${sources})
target_link_libraries(rocm-lttng-providers PRIVATE PkgConfig::LTTNG_UST sanitizers)

add_library(rocm-lttng-guest MODULE ${sources} guest.c)
target_compile_definitions(rocm-lttng-guest PRIVATE GUEST_PROVIDERS)
target_link_libraries(rocm-lttng-guest PRIVATE PkgConfig::LTTNG_UST ${LTTNG_UST_COMMON} sanitizers)

install(TARGETS rocm-lttng-providers rocm-lttng-guest DESTINATION ${MODULE_DIR})
