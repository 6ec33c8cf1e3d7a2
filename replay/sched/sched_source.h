/* The system traces that say what Linux did with threads: finding them, and choosing a node's. */
#ifndef ROCM_LTTNG_SCHED_SCHED_SOURCE_H
#define ROCM_LTTNG_SCHED_SCHED_SOURCE_H

#include "replay/input/nodes.h"
#include "replay/model/reference_clock.h"
#include "replay/sched/source_kind.h"

/* One recording of one machine's scheduler. */
struct sched_source {
    struct reference clock; /* Its `path` is the one to show to the user. */
    enum source_kind kind;  /* If the ranks of a node had different ones, the poorest. */
    /* Owned. A rotated session has one for each chunk, and the collector one for each rank. */
    GPtrArray *folders;
    char *path;          /* Owned: the folder that holds them all. */
    char uuid[37];       /* The trace's, which all chunks share; or empty. */
    char *recording;     /* Owned. The folder of `record` that it was found in; or NULL. */
    bool has_own_node;   /* Some node has the name of its host. */
    struct graph *graph; /* Owned. The folders, if they are still open; or NULL. */
};

/*
 * Returns the sources below each PATH or HOST=PATH of `given`. If that is empty, returns those
 * that `record` left in the folders among `inputs`, which may be none. Both lists end with NULL.
 * Fails if no given source can be from any of `nodes`. The caller unrefs the array.
 */
GPtrArray *sched_sources_find(const char *const *given, const char *const *inputs,
                              const GPtrArray *nodes, bool allows_mismatch, struct error *error);

/*
 * Returns the node's source that overlaps `extent` most, or NULL if the node has none. `unused`
 * counts its other sources that overlap too.
 */
const struct sched_source *sched_sources_choose(const GPtrArray *sources, const struct node *node,
                                                struct window extent, bool allows_mismatch,
                                                unsigned *unused);

#endif
