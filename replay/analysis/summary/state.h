/* What summary.c gathers from the events, and rollup.c turns into the result. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_STATE_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_STATE_H

#include "replay/analysis/summary/summary.h"

enum {
    NAME_CACHE_SLOTS = 512,
    RECENT_THREADS = 64,
};

/*
 * The intervals of one category, name, process and shape. Every table of the result is a roll-up
 * of these, so that an event costs one lookup. The key is a hash of the first two, and then a hash
 * of the others.
 */
struct call_group {
    struct summary_row row; /* It comes first, so that summary_row_add() can combine groups. */
    struct engine *engine;  /* Borrowed; NULL unless these are kernels or copies. */
    struct short_calls *histogram; /* Borrowed; or NULL. */
};

/* Everything is owned, unless it says otherwise. */
struct summary {
    struct summary_settings settings;
    struct summary_result result; /* It owns its nodes. The hash tables own the other objects. */
    GHashTable *processes, *threads, *engines, *memory, *profiles; /* By `struct entity_key`. */
    struct summary_category channels[CHANNEL_COUNT];
    struct summary_category overhead;
    GHashTable *blocks;  /* Of `struct live_block`: the allocations of the present node. */
    GHashTable *regions; /* From the input's category to a `struct summary_category`. */
    GStringChunk *texts;
    struct group_by *groups; /* Of `struct call_group`. */
    struct row_rankings rankings;

    struct summary_node *node; /* Borrowed: the one being read. */
    /* Borrowed, or NULL: the latest engine, and recent threads by their id. They save lookups. */
    struct engine *engine;
    struct summary_thread *recent[RECENT_THREADS];

    /* Comparing a long name with a cached one is much quicker than hashing it. */
    struct {
        uint64_t hash;
        char text[EVENT_NAME_MAX + 1];
    } name_cache[NAME_CACHE_SLOTS];
};

/* The analysis's finish(). */
int summary_roll_up(void *context, struct error *error);

#endif
