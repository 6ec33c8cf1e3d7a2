/* An ordinary session, on an ordinary daemon, that records the kernel and applications live. */
#ifndef ROCM_LTTNG_LTTNG_SYSTEM_SESSION_H
#define ROCM_LTTNG_LTTNG_SYSTEM_SESSION_H

#include <limits.h>

#include "replay/lttng/system_audit.h"
#include "replay/lttng/watchdog.h"

/* Patterns of kernel tracepoints, ending with NULL. All system calls are recorded too. */
extern const char *const system_kernel_events[];

/* What the session's users need to know. It has no pointer, so it can go to another process. */
struct system_report {
    char folder[PATH_MAX]; /* Absolute. */
    char home[PATH_MAX]; /* If not empty, the LTTNG_HOME through which programs find the daemon. */
    struct domain_losses kernel, userspace;
    unsigned trace_count; /* Of the traces that can be read. */
};

/* Set the first group of members and the report's folder, and zero the rest. */
struct system_session {
    bool has_kernel;
    const char *const *patterns; /* Of userspace events; ends with NULL. */
    bool has_shared_home;        /* Other hosts may see the same home folder. */

    struct system_report report;
    char name[48]; /* Empty until the session exists. */
    pid_t daemon;
    struct watchdog watchdog;
    int64_t started_ns, stopped_ns; /* On CLOCK_MONOTONIC; 0 until then. */
};

/*
 * Both run in a supervisor. The session uses the daemon that `lttng` would use, or starts one. Stop
 * it even if starting failed. Stopping cannot fail: the report says what the traces lack.
 */
int system_session_start(struct system_session *session, struct error *error);
void system_session_stop(struct system_session *session);

#endif
