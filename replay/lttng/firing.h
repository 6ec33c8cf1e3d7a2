/*
 * Fires a reader's events into a private session. A stream needs only its own order, so where there
 * are cores to spare, the channels are divided among several threads.
 */
#ifndef ROCM_LTTNG_LTTNG_FIRING_H
#define ROCM_LTTNG_LTTNG_FIRING_H

#include "replay/clock/plan.h"
#include "replay/lttng/private_session.h"

struct firing {
    struct reader *reader;
    const struct clock_plan *clock;
    const uint64_t *channel_events; /* How many events each channel will get. */
    struct emitter emitter;
    unsigned cores;
};

/* For session_fire(), with a `struct firing` as its context. */
int firing_run(void *context, struct error *error);

#endif
