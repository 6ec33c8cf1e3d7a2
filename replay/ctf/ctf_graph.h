/* A Babeltrace graph that hands over one message iterator for each stream of a trace. */
#ifndef ROCM_LTTNG_CTF_CTF_GRAPH_H
#define ROCM_LTTNG_CTF_CTF_GRAPH_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "replay/base/error.h"

/* g_autoptr() needs a type name of one word. */
typedef struct graph graph_handle;

/* The array, of bt_message_iterator, is borrowed for the call. */
typedef int graph_function(GPtrArray *iterators, void *context, struct error *error);

/* The folders of the CTF traces below `path`, each once and none hidden. NULL if none. */
GPtrArray *graph_find_traces(const char *path, struct error *error);
bool graph_has_trace(const char *path);

/* Gives one trace's range in Unix time. Returns 1, or 0 if it has no packets, or -1. */
int graph_range(const char *trace, int64_t *first_ns, int64_t *last_ns, struct error *error);

/*
 * Opening parses the metadata and indexes the packets, which is most of the work on a small trace.
 * With `are_pieces` the folders' traces have one UUID, and are read as one. NULL on failure.
 */
struct graph *graph_open(const char *const *folders, unsigned count, bool are_pieces,
                         struct error *error);
void graph_close(struct graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(graph_handle, graph_close)

/* Calls `function` once, with every stream at its beginning. */
int graph_read(struct graph *graph, graph_function *function, void *context, struct error *error);

/* A string from a trace's environment, or an empty one if there is no such entry. */
const char *graph_environment(const bt_trace *trace, const char *name);

/* True for a trace that a private replay or the plugin has made. */
bool graph_is_replay(const bt_trace *trace);

/* Moves the root cause of Babeltrace's current error into ours. Returns -1. */
int graph_fail(struct error *error);

#endif
