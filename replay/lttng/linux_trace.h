/* Fires the events that a collector has stored, to make an LTTng trace of them. */
#ifndef ROCM_LTTNG_LTTNG_LINUX_TRACE_H
#define ROCM_LTTNG_LTTNG_LINUX_TRACE_H

#include "replay/sched/collect/collector.h"

struct linux_trace {
    struct collector *collector; /* One that has been stopped. */
    struct collector_report report;
    const char *folder;
    const char *reference;   /* The folder of traces whose clock it takes; or NULL. */
    int64_t clock_offset_ns; /* Without those, the date of CLOCK_MONOTONIC's 0. */
};

/* It forks, so no other thread may be running. */
int linux_trace_write(struct linux_trace *trace, struct error *error);

#endif
