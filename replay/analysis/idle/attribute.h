/*
 * Gives each nanosecond of a node's gaps its cause, in one pass over the intervals in time order.
 */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_ATTRIBUTE_H
#define ROCM_LTTNG_ANALYSIS_IDLE_ATTRIBUTE_H

#include "replay/analysis/idle/intervals.h"

/*
 * Reads sealed intervals, and passes each attributed interval to `listener`. `gpus` has the node's
 * GPUs by the index of their device. The Linux states of the causes are kept in `states`.
 */
int attribute_gaps(struct node_intervals *intervals, struct idle_gpu *const *gpus,
                   unsigned gpu_count, struct state_set *states, idle_listener *listener,
                   void *context, struct error *error);

#endif
