/* A private lttng-sessiond: no other program can see it, and this one can see no other daemon. */
#ifndef ROCM_LTTNG_LTTNG_DAEMON_H
#define ROCM_LTTNG_LTTNG_DAEMON_H

#include "replay/lttng/preload.h"
#include "replay/lttng/supervisor.h"
#include "replay/lttng/watchdog.h"

struct daemon {
    struct process *supervisor;        /* Owned; NULL once the daemon has been stopped. */
    struct shared_clock *shared_clock; /* Mapped until the process ends. */
    struct watchdog watchdog;          /* Its log is owned. */
};

/*
 * Returns without waiting for the daemon. It forks and sets LTTng's environment variables, so call
 * it once, and before any thread starts.
 */
int daemon_start(struct daemon *daemon, const char *hostname, struct error *error);

/* Makes a folder whose path is short enough for LTTng's sockets. NULL on failure. */
char *daemon_make_socket_folder(struct error *error);

/* Kills the daemon and its helpers, and returns once they and their sockets are gone. */
void daemon_stop(struct daemon *daemon);

#endif
