/*
 * The arrows from each launch to its kernels and copies. A first pass over a node's events finds
 * and numbers them, and the pass that writes the events then reads them back in the same order.
 */
#ifndef ROCM_LTTNG_RENDER_EXPORT_ARROWS_H
#define ROCM_LTTNG_RENDER_EXPORT_ARROWS_H

#include "replay/input/run.h"

/* The arrows that start or end at one event. */
struct arrow_ends {
    uint64_t position;     /* Of the event among those added, from 0. UINT64_MAX after the last. */
    uint64_t first, count; /* A node's arrows are numbered from 0. */
    const char *kernel; /* Borrowed. If asked for: the name of a call's only kernel; else NULL. */
};

struct arrow_counts {
    uint64_t drawn;
    uint64_t too_early; /* Work that has no arrow, since it starts no later than its launch. */
};

struct arrows;

/* Borrows the settings. */
struct arrows *arrows_create(const struct read_settings *settings, bool wants_names);
void arrows_destroy(struct arrows *arrows);

/* Takes the events of a node, in time order. */
int arrows_add(struct arrows *arrows, const struct event *event, struct error *error);

/* Takes a call of HSA that is not exported. It may lead from some work to a launch that is. */
int arrows_add_hidden(struct arrows *arrows, const struct event *call, struct error *error);

/* Ends the first pass. */
int arrows_seal(struct arrows *arrows, struct arrow_counts *counts, struct error *error);

int arrows_next(struct arrows *arrows, struct arrow_ends *ends, struct error *error);

#endif
