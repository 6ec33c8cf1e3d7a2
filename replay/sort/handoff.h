/* Fills batches on a thread of its own, ahead of the threads that each use all of them. */
#ifndef ROCM_LTTNG_SORT_HANDOFF_H
#define ROCM_LTTNG_SORT_HANDOFF_H

#include "replay/base/error.h"
#include "replay/sort/batch.h"

enum {
    HANDOFF_CONSUMERS_MAX = 4
};

struct handoff;

/* Returns 1 after it has filled the batch, 0 at the end, or -1. */
typedef int batch_filler(void *context, struct batch *batch, struct error *error);

/* NULL on failure. */
struct handoff *handoff_start(batch_filler *fill, void *context, unsigned consumers,
                              struct error *error);

/* No consumer may be taking a batch any more. */
void handoff_stop(struct handoff *handoff);

/* Returns 1 with a batch that is borrowed until this consumer's next call, 0 at the end, or -1. */
int handoff_take(struct handoff *handoff, unsigned consumer, const struct batch **batch,
                 struct error *error);

/* Any thread may call this. It brings an early end for all consumers, so none waits for another. */
void handoff_cut_short(struct handoff *handoff);

#endif
