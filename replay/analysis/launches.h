/* Which call launched which kernels and copies, found by sorting and so in fixed memory. */
#ifndef ROCM_LTTNG_ANALYSIS_LAUNCHES_H
#define ROCM_LTTNG_ANALYSIS_LAUNCHES_H

#include "replay/input/run.h"

/* One event's end of its arrows. */
struct link {
    uint64_t position;    /* Of the event among the reader's, from 0. UINT64_MAX after the last. */
    uint64_t first_arrow; /* A node's arrows are numbered from 0. */
    uint64_t arrows;
    const char *kernel; /* Borrowed. If asked for: the name of a call's only kernel; else NULL. */
};

struct links;

/* Borrows the settings. */
struct links *links_create(const struct read_settings *settings, bool wants_names);
void links_destroy(struct links *links);

/* Takes every event of a node, in the reader's order. */
int links_add(struct links *links, const struct event *event, struct error *error);

/* Ends the adding. */
int links_match(struct links *links, struct error *error);

/* Gives the links in the order of their events. */
int links_next(struct links *links, struct link *link, struct error *error);

uint64_t links_arrows(const struct links *links);

/* Kernels and copies that have no arrow, since they start no later than their launch. */
uint64_t links_too_early(const struct links *links);

#endif
