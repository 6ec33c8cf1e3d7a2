/*
 * A recording session on a private daemon, under a clock that we set. A process can have one, once:
 * open, prepare, start, fire events in time order, finish, close.
 */
#ifndef ROCM_LTTNG_LTTNG_PRIVATE_SESSION_H
#define ROCM_LTTNG_LTTNG_PRIVATE_SESSION_H

#include "replay/base/worker_thread.h"
#include "replay/clock/anchor.h"
#include "tp/fire.h"

struct session;

/* Sets the clock and fires. One thread may use it, between start and finish. */
struct emitter {
    uint64_t *clock_ns;
    fire_function *fire;
    int64_t shift_ns; /* Added to each event's time. */
};

/*
 * Starts the daemon for a session that will write into `folder`. Call it before any thread starts.
 * NULL on failure.
 */
struct session *session_open(const char *folder, const char *hostname, struct error *error);
void session_close(struct session *session);

/* A provider other than the replay's, whose events all go to one channel. */
struct single_provider {
    const char *trace_name, *channel, *pattern, *module, *symbol;
};

/*
 * Call it before preparing. The provider's channel then stands in for CHANNEL_info, and the emitter
 * has the module's entry point, whatever its type.
 */
void session_use_provider(struct session *session, const struct single_provider *provider);

/* Does the slow part of starting, which needs no knowledge of the events. */
int session_prepare(struct session *session, struct error *error);

/* Makes a channel for each count in `events` that is not 0. */
int session_start(struct session *session, const struct anchor *anchor, uint64_t first_ns,
                  const uint64_t events[CHANNEL_COUNT], struct emitter *emitter,
                  struct error *error);

/*
 * Runs the function, which fires the events, on a thread. It is aborted if the daemons die or meet
 * an error, since a writer that waits for room would then never return.
 */
int session_fire(struct session *session, thread_function *function, void *context,
                 struct error *error);

/* Ends the daemons, and fails unless the trace is whole. */
int session_finish(struct session *session, struct error *error);

static inline bool emitter_fire(const struct emitter *emitter, const struct event *event)
{
    *emitter->clock_ns = event->time + (uint64_t)emitter->shift_ns;
    return emitter->fire(event);
}

#endif
