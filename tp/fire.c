#include "tp/fire.h"

#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tp/providers.h"

#define FIRE_CASE(provider, name, channel, layout, level)  \
    case EVENT_##provider##_##name:                        \
        if (!lttng_ust_tracepoint_enabled(provider, name)) \
            return false;                                  \
        lttng_ust_do_tracepoint(provider, name, event);    \
        return true;

bool rocm_lttng_fire(const struct event *event)
{
    switch (event->type) {
        EVENTS(FIRE_CASE)
    default:
        return false;
    }
}
