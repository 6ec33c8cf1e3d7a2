/* A Babeltrace graph that hands over one message iterator for each stream of a trace. */
#ifndef ROCM_LTTNG_TRACE_GRAPH_H
#define ROCM_LTTNG_TRACE_GRAPH_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "replay/base/error.h"

/* The array, of bt_message_iterator, is borrowed for the call. */
typedef int graph_function(GPtrArray *iterators, void *context, struct error *error);

/* The folders of the CTF traces below `path`, each once, hidden ones apart. NULL if none. */
GPtrArray *graph_find_traces(const char *path, struct error *error);

/* One trace's range in Unix time, from its packets. 1, or 0 if it has none, or -1. */
int graph_range(const char *trace, int64_t *first_ns, int64_t *last_ns, struct error *error);

/* Opens every trace below `path`, and calls `function` once. */
int graph_run(const char *path, graph_function *function, void *context, struct error *error);

/* Opens the folders, whose traces have one UUID, as one trace, and calls `function` once. */
int graph_run_pieces(const GPtrArray *folders, graph_function *function, void *context,
                     struct error *error);

/* A text of a trace's environment; empty if it has none such. */
const char *graph_environment(const bt_trace *trace, const char *name);

/* True for a trace that a private replay or the plugin has made. */
bool graph_is_replay(const bt_trace *trace);

/* Moves the root cause of Babeltrace's current error into ours. Returns -1. */
int graph_fail(struct error *error);

#endif
