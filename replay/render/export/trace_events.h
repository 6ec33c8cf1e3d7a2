/* Streams events as Trace Event JSON, the format of Perfetto and chrome://tracing. */
#ifndef ROCM_LTTNG_RENDER_EXPORT_TRACE_EVENTS_H
#define ROCM_LTTNG_RENDER_EXPORT_TRACE_EVENTS_H

#include "replay/analysis/ranks/ranks.h"
#include "replay/render/result.h"

struct export_options {
    /* With --sync, each node's plan and clock. Otherwise both are NULL. Borrowed. */
    const struct clock_plan *plans;
    const struct rank_clock *clocks;
    bool compresses;
    FILE *stream;       /* Borrowed. */
    const char *title;  /* Borrowed: what errors call the stream. */
    bool names_kernels; /* A launch takes its kernel's name. */
    bool groups_by_process;
};

struct trace_events;

/* Borrows the driver, which must be open. */
struct trace_events *trace_events_open(const struct export_options *options,
                                       const struct driver *driver);
void trace_events_close(struct trace_events *writer);

/*
 * Fills in the analyses that write the whole file, and returns their number. They read each node's
 * events twice, from one load.
 */
unsigned trace_events_analyses(struct trace_events *writer, struct analysis analyses[static 2]);

/* Afterwards: prints the warnings, and writes the section `nodes` with what each node gave. */
void trace_events_warn(const struct trace_events *writer);
void trace_events_report(const struct trace_events *writer, struct result *result);

#endif
