/*
 * Guards the calls that wait for lttng-sessiond. The daemon never answers if its consumer dies
 * while starting, and may not answer after it has run out of descriptors or processes.
 */
#ifndef ROCM_LTTNG_LTTNG_WATCHDOG_H
#define ROCM_LTTNG_LTTNG_WATCHDOG_H

#include <sys/types.h>

#include "replay/base/worker_thread.h"

struct watchdog {
    const pid_t *pid;  /* The daemon's. It reads 0 while that is unknown. */
    bool is_ours;      /* We started it, in a process group of its own, and may kill it. */
    int log;           /* A file with the daemon's output, or -1. */
    bool heeds_log;    /* An error in the log means that the daemon will not answer. */
    bool has_given_up; /* Set by watchdog_call(). Do not call the daemon again. */
};

/* Makes a file in memory for a daemon's output. Returns its descriptor, or -1. */
int watchdog_open_log(struct error *error);

/* Runs the function on a thread. It fails instead of waiting for a daemon that cannot answer. */
int watchdog_call(struct watchdog *watchdog, thread_function *function, void *context,
                  struct error *error);

/*
 * Adds to the chain the first error in the log, preferring one about an exhausted resource. False
 * if there is none.
 */
bool watchdog_explain(const struct watchdog *watchdog, struct error *error);

/*
 * Adds a hint if a limit on descriptors, processes, memory or space is the likely cause. Returns
 * true if the error itself names such a limit.
 */
bool watchdog_hint_at_limit(struct error *error, const char *folder);

#endif
