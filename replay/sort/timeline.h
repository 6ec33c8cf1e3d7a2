/*
 * Turns rows, in any order, into events in time order. An input stores each interval once, as its
 * start event; the timeline adds the end and the lane.
 *
 * At equal times, the ends of earlier intervals come first, the inner before the outer. Starts
 * follow, ordered by length (the longer first), then by correlation id (a caller's is lower than
 * its callee's), then as they were stored. An interval of no length ends right after it starts.
 */
#ifndef ROCM_LTTNG_SORT_TIMELINE_H
#define ROCM_LTTNG_SORT_TIMELINE_H

#include "replay/model/string_pool.h"
#include "replay/sort/batch.h"
#include "replay/sort/sorter.h"

struct timeline;

/* Stores a start, an instant, a counter value, or an info event, whose time must be 0. */
int timeline_store(struct sort_writer *writer, const struct event *event,
                   const struct string_pool *pool, struct error *error);

/* Borrows the pool. Info events come first, at `first_ns`. */
struct timeline *timeline_open(const struct string_pool *pool, uint64_t first_ns);
void timeline_close(struct timeline *timeline);

/*
 * Takes over a merge of stored events, none earlier than those of the merges before it. With
 * `is_carried`, they are the intervals carried into a slice, whose keys have the time in `middle`.
 */
void timeline_append(struct timeline *timeline, struct merge *merge, bool is_carried);

/* Leaves out the ends, and gives every start lane 0. */
void timeline_skip_ends(struct timeline *timeline);

/* Refills the batch. It stays empty at the end. */
int timeline_fill(struct timeline *timeline, struct batch *batch, struct error *error);

#endif
