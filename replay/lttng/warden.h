/* Runs a system session from a process of its own, which ends the session however we end. */
#ifndef ROCM_LTTNG_LTTNG_WARDEN_H
#define ROCM_LTTNG_LTTNG_WARDEN_H

#include "replay/lttng/system_session.h"

struct warden {
    pid_t pid;
    int line;
};

/* Returns once the session records. It forks, so call it before any thread starts. */
int warden_begin(struct warden *warden, struct system_session *session, struct error *error);

/* Returns once the trace is whole, with the session's counts filled in. */
int warden_end(struct warden *warden, struct system_session *session, struct error *error);

#endif
