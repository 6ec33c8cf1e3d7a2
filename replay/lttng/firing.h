/*
 * Fires a reader's events into a private session. A channel needs only its own order, so each group
 * of channels is read and fired by itself, and several groups at once.
 */
#ifndef ROCM_LTTNG_LTTNG_FIRING_H
#define ROCM_LTTNG_LTTNG_FIRING_H

#include "replay/clock/plan.h"
#include "replay/lttng/private_session.h"

struct firing {
    struct reader *reader;
    const struct clock_plan *clock;
    struct emitter emitter;
    unsigned threads; /* How many may fire. */
    unsigned cores;   /* How many it can expect to have to itself. */
};

/* The session must have been started. It returns with no thread left. */
int firing_run(const struct firing *firing, struct session *session, struct error *error);

#endif
