/* LTTng-UST's clock, in the replayer and both private daemons: it reads the shared clock. */
#include <lttng/ust-clock.h>
#include <lttng/ust-getcpu.h>
#include <stdio.h>

#include "replay/lttng/preload.h"

EXPORTED void lttng_ust_clock_plugin_init(void);

static uint64_t frequency(void)
{
    return 1000000000;
}

static int uuid(char *text)
{
    snprintf(text, LTTNG_UST_UUID_STR_LEN, "%.36s", rocm_lttng_shared_clock()->uuid);
    return 0;
}

/* LTTng's own name, which viewers and scripts expect. */
static const char *name(void)
{
    return "monotonic";
}

static const char *description(void)
{
    return "Clock of a ROCm profiler, replayed";
}

/* A channel is one stream, whichever CPU the replayer happens to run on. */
static int first_cpu(void)
{
    return 0;
}

void lttng_ust_clock_plugin_init(void)
{
    if (!rocm_lttng_shared_clock())
        return;
    /* Every callback must be set: the session daemon calls them without looking. */
    lttng_ust_trace_clock_set_read64_cb(rocm_lttng_read_clock);
    lttng_ust_trace_clock_set_freq_cb(frequency);
    lttng_ust_trace_clock_set_uuid_cb(uuid);
    lttng_ust_trace_clock_set_name_cb(name);
    lttng_ust_trace_clock_set_description_cb(description);
    lttng_ust_enable_trace_clock_override();
    lttng_ust_getcpu_override(first_cpu);
}
