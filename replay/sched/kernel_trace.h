/* Reads the events of a scheduling source's CTF traces in time order. */
#ifndef ROCM_LTTNG_SCHED_KERNEL_TRACE_H
#define ROCM_LTTNG_SCHED_KERNEL_TRACE_H

#include "replay/sched/kernel_event.h"
#include "replay/sched/sched_source.h"

/* `record` lists in this file the times for which a kernel trace turned out to be incomplete. */
#define MISSING_RANGES_FILE ".missing-ranges"

/* Returns 1 to go on, 0 to stop, or -1 on failure. */
typedef int kernel_event_function(const struct kernel_event *event, void *context,
                                  struct error *error);

/*
 * Subtracts `shift_ns` from the trace's times. Each CPU has a gap before its events begin, wherever
 * some were lost, and after they end.
 */
int kernel_trace_read(const struct sched_source *source, int64_t shift_ns,
                      kernel_event_function *function, void *context, struct error *error);

/* Finds which source our collector wrote an open trace from. Any other trace gives SOURCE_none. */
int kernel_trace_read_collected_kind(struct graph *graph, enum source_kind *kind,
                                     struct error *error);

#endif
