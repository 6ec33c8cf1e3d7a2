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

/* The session must have been started. It returns with no thread left. */
int firing_run(const struct firing *firing, struct session *session, struct error *error);

#endif
