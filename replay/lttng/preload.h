/*
 * The preload library provides what a private replay needs and LTTng has no setting for. It
 * interposes a few libc functions, in our own processes only. The replayer links it, and it does
 * nothing there until rocm_lttng_isolate(); the private daemons get it through LD_PRELOAD.
 */
#ifndef ROCM_LTTNG_LTTNG_PRELOAD_H
#define ROCM_LTTNG_LTTNG_PRELOAD_H

#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

/* Names the private folder to the daemons. */
#define PRELOAD_VARIABLE "ROCM_LTTNG_PRIVATE_DIR"

/* In that folder: the file that holds the shared clock, and LTTng's sockets. */
#define PRELOAD_SHARED_CLOCK "clock"
#define PRELOAD_RUNDIR ".lttng"

/* Shared memory that the replayer writes and the daemons read. */
struct shared_clock {
    uint64_t now_ns;   /* What the trace clock reads. */
    int64_t offset_ns; /* The Unix time at which it read 0. */
    char uuid[40];
    char hostname[64];
    int daemon_pid; /* Written by the supervisor, for the watchdog. */
};

/*
 * Maps the shared clock of a private folder and isolates this process. NULL, with errno, on
 * failure.
 */
EXPORTED struct shared_clock *rocm_lttng_isolate(const char *folder);

/* For a replay into somebody's session: only the sleep of a blocked writer changes. */
EXPORTED void rocm_lttng_shorten_waits(void);

/* Where a thread may store a time of its own, which it then reads in place of the shared one. */
EXPORTED uint64_t *rocm_lttng_thread_clock(void);

/* For the clock plugin. NULL in a process that is not isolated. */
EXPORTED const struct shared_clock *rocm_lttng_shared_clock(void);
EXPORTED uint64_t rocm_lttng_read_clock(void);

#endif
