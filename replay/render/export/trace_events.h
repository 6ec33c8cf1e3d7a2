/* Streams events as Trace Event JSON, the format of Perfetto and chrome://tracing. */
#ifndef ROCM_LTTNG_RENDER_EXPORT_TRACE_EVENTS_H
#define ROCM_LTTNG_RENDER_EXPORT_TRACE_EVENTS_H

#include <stdio.h>

#include "replay/clock/anchor.h"
#include "replay/input/reader.h"
#include "replay/render/export/arrows.h"

struct export_wish {
    bool names_kernels; /* A launch takes its kernel's name. */
    bool groups_by_process;
    bool has_many_nodes;
};

/* What was written of one node. */
struct export_tally {
    const struct node *node;
    uint64_t zero_ns; /* The profiler's time at the file's 0. */
    struct anchor anchor;
    uint64_t slices, instants, counter_values;
    struct arrow_counts arrows;
};

struct trace_events;

/* Borrows the stream and the settings. `title` names the stream in errors. */
struct trace_events *trace_events_open(FILE *stream, const char *title,
                                       const struct export_wish *wish,
                                       const struct read_settings *settings);
void trace_events_close(struct trace_events *writer);

/* Writes all the events of a loaded reader. */
int trace_events_add(struct trace_events *writer, struct reader *reader, struct error *error);

/* Ends the JSON. */
int trace_events_finish(struct trace_events *writer, struct error *error);

/* Of `struct export_tally`, one for each node. Borrowed. */
const GArray *trace_events_tallies(const struct trace_events *writer);

#endif
