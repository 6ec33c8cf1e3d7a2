/* Loads a component's nodes on another thread, so that the graph's thread can be interrupted. */
#ifndef ROCM_LTTNG_PLUGIN_NODE_LOADER_H
#define ROCM_LTTNG_PLUGIN_NODE_LOADER_H

#include "replay/plugin/source.h"

struct loaded_node {
    struct reader *reader; /* Owned. */
    struct clock_plan clock;
};

struct node_loader {
    const struct source_component *source; /* Borrowed. */
    struct read_settings settings;
    struct progress progress;
    struct worker_thread *job; /* Owned; NULL unless it is running. */

    /* These are valid once the nodes are loaded. */
    GArray *nodes; /* Owned: of `struct loaded_node`, for those that have events; never empty. */
    struct read_stats stats;
};

struct node_loader *node_loader_create(const struct source_component *source);

/* Cancels any loading that is under way. */
void node_loader_destroy(struct node_loader *loader);

/* Starts the loading, or waits briefly for it. Returns 0 until it ends, and then 1 or -1, once. */
int node_loader_poll(struct node_loader *loader, struct error *error);

/* Turns a time of the node's reader into Unix time. */
static inline int64_t loaded_unix_ns(const struct loaded_node *node, uint64_t time_ns)
{
    return (int64_t)time_ns + node->clock.shift.ns + node->clock.anchor.offset_ns;
}

#endif
