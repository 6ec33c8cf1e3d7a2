/* Loads a source's nodes on another thread, so that the graph's can be interrupted meanwhile. */
#ifndef ROCM_LTTNG_PLUGIN_LOADING_H
#define ROCM_LTTNG_PLUGIN_LOADING_H

#include "replay/plugin/source.h"

struct loaded {
    struct reader *reader; /* Owned. */
    struct clock_plan clock;
};

struct loading {
    const struct source *source; /* Borrowed. */
    struct read_settings settings;
    struct progress progress;
    struct worker_thread *job; /* Owned; NULL unless it is at work. */

    /* For use once the loading is done. */
    GArray *nodes; /* Owned: of `struct loaded`, for those that have events; never empty. */
    struct read_stats stats;
};

struct loading *loading_create(const struct source *source);

/* Cancels any work. */
void loading_destroy(struct loading *loading);

/* Begins, or waits for a moment. 0 if there is more to do; then, only once, 1 or -1. */
int loading_continue(struct loading *loading, struct error *error);

/* A time of the node's reader, since 1970. */
static inline int64_t loaded_unix_ns(const struct loaded *node, uint64_t time_ns)
{
    return (int64_t)time_ns + node->clock.shift.ns + node->clock.anchor.offset_ns;
}

#endif
