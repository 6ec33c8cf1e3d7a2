/* A Babeltrace graph that hands over one message iterator for each stream of a trace. */
#ifndef ROCM_LTTNG_TRACE_GRAPH_H
#define ROCM_LTTNG_TRACE_GRAPH_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "replay/base/error.h"

/* The array, of bt_message_iterator, is borrowed for the call. */
typedef int graph_function(GPtrArray *iterators, void *context, struct error *error);

/* Opens every CTF trace below `path`, hidden folders apart, and calls `function` once. */
int graph_run(const char *path, graph_function *function, void *context, struct error *error);

/* Moves the root cause of Babeltrace's current error into ours. Returns -1. */
int graph_fail(struct error *error);

#endif
