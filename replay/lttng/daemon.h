/* A private lttng-sessiond: no other program can see it, and this one can see no other. */
#ifndef ROCM_LTTNG_LTTNG_DAEMON_H
#define ROCM_LTTNG_LTTNG_DAEMON_H

#include "replay/lttng/keeper.h"
#include "replay/lttng/preload.h"

struct daemon {
    struct keeper *keeper;             /* Owned. */
    struct shared_clock *shared_clock; /* Mapped until the process ends. */
};

/*
 * Returns without waiting for the daemon. It forks and sets LTTng's variables, so call it once, and
 * before any thread starts. Once it succeeds, releasing the keeper also removes `scratch_folder`.
 */
int daemon_start(struct daemon *daemon, const char *hostname, const char *scratch_folder,
                 struct error *error);

/* Adds to the chain the first error that the daemon has printed. False if there is none. */
bool daemon_explain(const struct daemon *daemon, struct error *error);

#endif
