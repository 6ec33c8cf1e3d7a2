/* What summary.c gathers from the events, and findings.c makes into results. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_STATE_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_STATE_H

#include "replay/analysis/summary/summary.h"

enum {
    KNOWN_NAMES = 512
};

/* All is owned, unless it says otherwise. */
struct summary {
    struct summary_settings settings;
    struct findings findings; /* Its nodes are owned; the tables below own the rest. */
    GHashTable *processes, *threads, *engines, *allocations, *profiles; /* By place. */
    struct summary_category channels[CHANNEL_COUNT];
    GHashTable *regions; /* The database's category to a `struct summary_category`. */
    GStringChunk *texts;

    struct tallies *by_process, *by_engine;
    struct tallies *by_workgroup, *by_shape; /* NULL if not wanted. */

    struct summary_node *node;     /* Borrowed: the one in hand. */
    struct summary_thread *thread; /* Borrowed: the latest, or NULL. */

    /* Comparing a long name is much quicker than hashing it. */
    struct {
        uint64_t hash;
        char text[EVENT_NAME_MAX + 1];
    } known[KNOWN_NAMES];
};

#endif
