/*
 * The node-wide half of the source `tracepoints`: every switch, wake-up and interrupt on the
 * machine. The tids in its events are the kernel's own, whatever our PID namespace is.
 */
#ifndef ROCM_LTTNG_SCHED_COLLECT_NODE_TRACER_H
#define ROCM_LTTNG_SCHED_COLLECT_NODE_TRACER_H

#include "replay/sched/collect/event_spool.h"
#include "replay/sched/collect/tracefs.h"

struct node_tracer;

/* Returns NULL on failure. It borrows its arguments. */
struct node_tracer *node_tracer_open(struct tracefs *tracefs, struct event_spool *spool, int epoll,
                                     struct error *error);
void node_tracer_close(struct node_tracer *tracer);

/* Writes the events up to `now_ns`. Returns the number of records that were lost. */
uint64_t node_tracer_drain(struct node_tracer *tracer, uint64_t now_ns);

#endif
