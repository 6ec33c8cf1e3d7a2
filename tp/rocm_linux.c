#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tp/rocm_linux.h"

#define FIRE_CASE(name)                                      \
    case LINUX_##name:                                       \
        if (!lttng_ust_tracepoint_enabled(rocm_linux, name)) \
            return false;                                    \
        lttng_ust_do_tracepoint(rocm_linux, name, event);    \
        return true;

bool rocm_lttng_fire_linux(const struct linux_event *event)
{
    switch (event->type) {
        LINUX_EVENTS(FIRE_CASE)
    default:
        return false;
    }
}
