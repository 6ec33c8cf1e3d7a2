/* Which call launched which kernels and copies, found by sorting and so in fixed memory. */
#ifndef ROCM_LTTNG_OUTPUT_EXPORT_LINKS_H
#define ROCM_LTTNG_OUTPUT_EXPORT_LINKS_H

#include "replay/input/reader.h"

/* One event's end of its arrows. */
struct link {
    uint64_t position;    /* Of the event among the reader's, from 0. UINT64_MAX after the last. */
    uint64_t first_arrow; /* A node's arrows are numbered from 0. */
    uint64_t arrows;
    const char *kernel; /* Borrowed. If asked for: the name of a call's only kernel; else NULL. */
};

struct links;

/* Reads all the events, and rewinds. NULL on failure. */
struct links *links_find(struct reader *reader, const struct read_settings *settings,
                         bool wants_names, struct error *error);
void links_destroy(struct links *links);

/* Gives the links in the order of their events. */
int links_next(struct links *links, struct link *link, struct error *error);

uint64_t links_arrows(const struct links *links);

/* Kernels and copies that have no arrow, since they start no later than their launch. */
uint64_t links_too_early(const struct links *links);

#endif
