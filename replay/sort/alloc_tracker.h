/* Follows allocations and frees, to say how many bytes are live on each agent. */
#ifndef ROCM_LTTNG_SORT_ALLOC_TRACKER_H
#define ROCM_LTTNG_SORT_ALLOC_TRACKER_H

#include "tp/event.h"

struct alloc_tracker;

struct alloc_tracker *alloc_tracker_create(void);
void alloc_tracker_destroy(struct alloc_tracker *tracker);

/*
 * Takes allocation starts in time order, and sets `change_bytes` and `total_bytes`. A free, which
 * profilers record with no agent and no size, gets the agent of the block that it releases.
 */
void alloc_tracker_add(struct alloc_tracker *tracker, struct event *start);

#endif
