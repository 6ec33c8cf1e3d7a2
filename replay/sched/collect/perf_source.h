/*
 * Follows the job's own threads through perf_event_open: their switches, forks and mappings, and
 * samples of where they run. This is the source `switches`, and half of the source `tracepoints`.
 */
#ifndef ROCM_LTTNG_SCHED_COLLECT_PERF_SOURCE_H
#define ROCM_LTTNG_SCHED_COLLECT_PERF_SOURCE_H

#include "replay/sched/collect/tracefs.h"
#include "replay/sched/collect/watched_job.h"

struct perf_source;

/*
 * With `tracefs`, system calls are traced. If that is NULL, they are read from /proc while a thread
 * sleeps. Returns NULL on failure. It borrows its arguments.
 */
struct perf_source *perf_source_open(struct watched_job *job, struct symbolizer *symbolizer,
                                     struct tracefs *tracefs, int epoll, struct error *error);
void perf_source_close(struct perf_source *source);

/* Writes the events up to `now_ns`. Returns the number of records that were lost. */
uint64_t perf_source_drain(struct perf_source *source, uint64_t now_ns);

/* Looks up in /proc what the threads that have gone to sleep wait for. */
void perf_source_read_sleeps(struct perf_source *source);

#endif
