/*
 * Lanes keep the intervals of one thread or queue apart: two intervals in one lane never overlap.
 * This structure holds the time until which each lane is in use, and finds a lane by that time. It
 * is a tree, so a search stays quick when thousands of ranges are open at once.
 */
#ifndef ROCM_LTTNG_SORT_LANES_H
#define ROCM_LTTNG_SORT_LANES_H

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. A lane that was never set has the end 0. */
struct lanes {
    struct lane_bounds *nodes; /* Owned. */
    uint32_t capacity;
};

/* Frees the memory, and leaves the structure as it started. */
void lanes_clear(struct lanes *lanes);

void lanes_set(struct lanes *lanes, uint32_t lane, uint64_t end_ns);

/* The first lane, from `lane` on, whose end is at or before `time_ns`. There always is one. */
uint32_t lanes_first_ended(const struct lanes *lanes, uint32_t lane, uint64_t time_ns);

/* The first lane whose end is at or after `time_ns`, which is not 0; or UINT32_MAX. */
uint32_t lanes_first_lasting(const struct lanes *lanes, uint64_t time_ns);

/*
 * Chooses the lane of an interval, and occupies it. Intervals come by start, the longer first. One
 * that `nests` goes above every interval that contains it; any other takes the first free lane.
 */
uint32_t lanes_assign(struct lanes *lanes, uint64_t start_ns, uint64_t end_ns, bool nests);

#endif
