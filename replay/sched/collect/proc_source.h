/*
 * The source `proc`, which needs no permission: it polls each thread's files in /proc. The kernel's
 * totals of time on a CPU and time waiting for one say how long each state lasted between two
 * polls. Only their order within that time is assumed.
 */
#ifndef ROCM_LTTNG_SCHED_COLLECT_PROC_SOURCE_H
#define ROCM_LTTNG_SCHED_COLLECT_PROC_SOURCE_H

#include "replay/sched/collect/watched_job.h"

struct proc_source;

/* Returns NULL if /proc lacks the totals. */
struct proc_source *proc_source_open(struct watched_job *job, struct error *error);
void proc_source_close(struct proc_source *source);

/* Polls the threads that are due. */
void proc_source_poll(struct proc_source *source, uint64_t now_ns);

#endif
