# The host's session daemon must be of the release that liblttng-ctl belongs to.
target_compile_definitions(core PRIVATE LTTNG_CTL_RELEASE="${LTTNG_CTL_VERSION}")
