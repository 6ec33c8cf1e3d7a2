/*
 * Cuts sorted events into slices of time that can each be replayed alone. An interval is in every
 * slice that it touches.
 */
#ifndef ROCM_LTTNG_SORT_SLICES_H
#define ROCM_LTTNG_SORT_SLICES_H

#include "replay/model/read_stats.h"
#include "replay/sort/sort_queue.h"
#include "replay/sort/timeline.h"

enum {
    SLICES_MAX = 10000
};

/* How to cut the time. Zeroed, it asks for no slices. */
struct cut {
    unsigned count;    /* The number of slices, all of one length; or 0. */
    uint64_t every_ns; /* If `count` is 0: the length of a slice. */
    /* --share divides the slices into `shares` groups of neighbours, and takes group `share`. */
    unsigned share, shares;
};

struct slice {
    unsigned number; /* From 0, among all the shares. */
    struct window bounds;
    struct read_stats stats; /* Only its events and their times. */
};

struct slices {
    unsigned total;
    GArray *list;               /* Owned: this share's slices, of `struct slice`. */
    struct sort_queue *carried; /* Owned: for each slice, the intervals that start before it. */
};

/* Sets the bounds. `slices` starts zeroed; clear it whether or not this fails. */
int slices_plan(struct slices *slices, const struct cut *cut, const struct window *whole,
                struct error *error);

/* Counts each slice's events, and stores the intervals that cross into it. */
int slices_fill(struct slices *slices, struct sorter *events, const struct string_pool *pool,
                const char *temp_dir, struct progress *progress, struct error *error);

void slices_clear(struct slices *slices);

/* The events of the slice at `index` in the list. */
struct timeline *slices_play(const struct slices *slices, unsigned index, struct sorter *events,
                             const struct string_pool *pool);

#endif
