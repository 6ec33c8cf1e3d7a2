/* Fills batches from a timeline on a thread of its own, ahead of the one thread that uses them. */
#ifndef ROCM_LTTNG_SORT_HANDOFF_H
#define ROCM_LTTNG_SORT_HANDOFF_H

#include "replay/sort/timeline.h"

struct handoff;

/* Borrows the timeline until handoff_stop(). NULL on failure. */
struct handoff *handoff_start(struct timeline *timeline, struct error *error);
void handoff_stop(struct handoff *handoff);

/* 1 with a batch that is borrowed until the next call, 0 at the end, -1 on failure. */
int handoff_take(struct handoff *handoff, const struct batch **batch, struct error *error);

#endif
