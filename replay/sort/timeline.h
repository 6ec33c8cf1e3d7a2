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

/* Channels of different groups share no lanes, so each group can have a timeline of its own. */
enum channel_group {
    CHANNEL_GROUP_threads,
    CHANNEL_GROUP_gpu,
    CHANNEL_GROUP_samples,
    CHANNEL_GROUP_counters,
    CHANNEL_GROUP_COUNT,
};

static inline enum channel_group channel_group_of(enum channel channel)
{
    static const uint8_t groups[CHANNEL_COUNT] = {
        [CHANNEL_kernel_dispatch] = CHANNEL_GROUP_gpu,
        [CHANNEL_memory_copy] = CHANNEL_GROUP_gpu,
        [CHANNEL_sample] = CHANNEL_GROUP_samples,
        [CHANNEL_counter] = CHANNEL_GROUP_counters,
    };
    return groups[channel];
}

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

/* Refills the batch with up to `limit` events. It stays empty at the end. */
int timeline_fill(struct timeline *timeline, struct batch *batch, size_t limit,
                  struct error *error);

#endif
