/* Goes through the notes in time order, and gives each nanosecond of each gap to one cause. */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_DIVIDE_H
#define ROCM_LTTNG_ANALYSIS_IDLE_DIVIDE_H

#include "replay/analysis/idle/gaps.h"

/* Fills the sums of the GPUs and of the longest gaps. */
int divide_gaps(struct gaps *gaps, struct error *error);

#endif
