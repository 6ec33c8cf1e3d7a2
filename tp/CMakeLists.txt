add_library(rocm-lttng-providers MODULE
  fire.c rocm_api.c rocm_gpu.c rocm_info.c rocm_memory.c rocm_metric.c)
target_link_libraries(rocm-lttng-providers PRIVATE PkgConfig::LTTNG_UST sanitizers)
install(TARGETS rocm-lttng-providers DESTINATION ${MODULE_DIR})
