/*
 * Records what Linux does with a program's threads, from the best source that the user is allowed.
 * While the program runs, a thread of this process stores events in a temporary file. Afterwards
 * they are read back in time order, to be fired as rocm_linux tracepoints.
 *
 * Call collector_start(), spawn the program, and then call collector_follow(), all on the main
 * thread. Start every other child of this process before the first or after collector_stop(), since
 * it would count as part of the job.
 */
#ifndef ROCM_LTTNG_SCHED_COLLECT_COLLECTOR_H
#define ROCM_LTTNG_SCHED_COLLECT_COLLECTOR_H

#include <sys/types.h>

#include "replay/base/error.h"
#include "replay/model/window.h"
#include "replay/sched/source_kind.h"
#include "tp/rocm_linux_event.h"

struct collector_options {
    enum source_kind kind; /* tracepoints, switches or proc; SOURCE_none takes the best allowed. */
    bool traces_node;      /* True for one rank on each node, which also traces other tasks. */
    const char *temp_dir;
};

struct collector_report {
    enum source_kind kind;
    struct window span; /* Of the events, on this process's CLOCK_MONOTONIC. */
    uint64_t events;
    uint64_t lost_records;
    /* If the program entered a time namespace, its CLOCK_BOOTTIME minus ours; otherwise 0. */
    int64_t boottime_offset_ns;
};

struct collector;

/* Returns NULL, with the reason and a hint, if the source that was asked for is not allowed. */
struct collector *collector_start(const struct collector_options *options, struct error *error);
void collector_destroy(struct collector *collector);

/* Starts the collecting thread, which takes no signals. */
void collector_follow(struct collector *collector, pid_t program);

/* Call it when the program has ended. After a failure there is nothing to read. */
int collector_stop(struct collector *collector, struct collector_report *report,
                   struct error *error);

/*
 * Returns 1 with the next event, which is borrowed until the next call, 0 at the end, or -1. It
 * opens the program's libraries to name functions, so call it in a forked process.
 */
int collector_next(struct collector *collector, const struct linux_event **event,
                   struct error *error);

#endif
