/* Finds out from /proc what a sleeping thread waits for: its system call, its file and its peer. */
#ifndef ROCM_LTTNG_SCHED_COLLECT_SLEEP_PROBE_H
#define ROCM_LTTNG_SCHED_COLLECT_SLEEP_PROBE_H

#include "replay/sched/collect/watched_job.h"

/* It starts zeroed. */
struct sleep_probe {
    GHashTable *holders; /* Owned, or NULL. From the name of an open file to all who have it. */
    uint64_t stale_ns;   /* When that is to be read again. */
};

struct sleep_facts {
    const struct syscall_info *syscall; /* NULL if the thread sleeps outside any system call. */
    int descriptor;                     /* Or -1. */
    char *file;                         /* Owned, or NULL. */
    int32_t peer_pid; /* The job's only other process with the pipe's other end; or 0. */
};

void sleep_probe_clear(struct sleep_probe *probe);

/* Parses /proc/TID/syscall. Returns false if the thread is not asleep. */
bool sleep_facts_parse(struct sleep_facts *facts, struct watched_job *job, const char *text);

/* Sets the file and the peer, if the facts have a descriptor. */
void sleep_probe_name_file(struct sleep_probe *probe, const struct watched_job *job,
                           const struct watched_thread *thread, struct sleep_facts *facts);

/* Writes the event for the sleep that began at `time_ns`, and frees the facts' file. */
void sleep_facts_write(struct sleep_facts *facts, struct watched_job *job, int32_t trace_tid,
                       uint64_t time_ns);

#endif
