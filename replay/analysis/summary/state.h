/* What summary.c gathers from the events, and rollup.c turns into the result. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_STATE_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_STATE_H

#include "replay/analysis/summary/summary.h"

enum {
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
    struct group_by *groups; /* Of `struct call_group`; NULL once they are rolled up. */
    struct row_rankings rankings;

    struct summary_node *node; /* Borrowed: the one being read. */
    bool is_in_last_node;
    /* Borrowed, or NULL: the latest engine, and recent threads by their id. They save lookups. */
    struct engine *engine;
    struct summary_thread *recent[RECENT_THREADS];
};

/* Turns the groups into tables. It needs no other analysis, so it need not wait for finish(). */
int summary_roll_up(struct summary *summary, struct error *error);

/* The analysis's finish(). */
int summary_finish(void *context, struct error *error);

#endif
