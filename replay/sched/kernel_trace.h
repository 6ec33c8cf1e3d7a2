/* LTTng kernel traces: finding them, and reading their scheduling events in time order. */
#ifndef ROCM_LTTNG_SCHED_KERNEL_TRACE_H
#define ROCM_LTTNG_SCHED_KERNEL_TRACE_H

#include <glib.h>

#include "replay/base/error.h"
#include "replay/model/reference_clock.h"
#include "replay/sched/kernel_event.h"

enum {
    KERNEL_CPUS_MAX = 1 << 14
};

/* One session's kernel trace. */
struct kernel_trace {
    GPtrArray *folders; /* Owned. Several if the session was rotated. */
    char uuid[37];      /* What those have in common; or empty. */
    struct reference clock;
    struct graph *graph; /* Owned: the folders, if they are still open; or NULL. */
};

/* An empty list of `struct kernel_trace`, which frees them. The caller unrefs it. */
GPtrArray *kernel_traces_create(void);

/*
 * Adds the kernel traces below a path, and passes over other traces. HOST=PATH says whose they
 * are, whatever their metadata says. Returns how many folders it found, or -1.
 */
int kernel_traces_add(GPtrArray *traces, const char *given, struct error *error);

/* What a trace was set to record. */
struct kernel_scope {
    bool has_switches, has_timers;
};

/* 1 to go on, 0 to stop, -1 on failure. */
typedef int kernel_function(const struct kernel_event *event, const struct kernel_scope *scope,
                            void *context, struct error *error);

/* Each CPU is blind before its events begin, while some are lost, and after they end. */
int kernel_trace_read(const struct kernel_trace *trace, kernel_function *function, void *context,
                      struct error *error);

#endif
