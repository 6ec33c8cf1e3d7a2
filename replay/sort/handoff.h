/* Fills batches on a thread of its own, ahead of the one thread that uses them. */
#ifndef ROCM_LTTNG_SORT_HANDOFF_H
#define ROCM_LTTNG_SORT_HANDOFF_H

#include "replay/base/error.h"
#include "replay/sort/batch.h"

struct handoff;

/* Returns 1 after it has filled the batch, 0 at the end, or -1. */
typedef int batch_filler(void *context, struct batch *batch, struct error *error);

/* NULL on failure. */
struct handoff *handoff_start(batch_filler *fill, void *context, struct error *error);
void handoff_stop(struct handoff *handoff);

/* 1 with a batch that is borrowed until the next call, 0 at the end, -1 on failure. */
int handoff_take(struct handoff *handoff, const struct batch **batch, struct error *error);

#endif
