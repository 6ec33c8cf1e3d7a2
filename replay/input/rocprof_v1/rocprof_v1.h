/* The format of the first rocprof: its results.db. */
#ifndef ROCM_LTTNG_INPUT_ROCPROF_V1_ROCPROF_V1_H
#define ROCM_LTTNG_INPUT_ROCPROF_V1_ROCPROF_V1_H

#include "replay/input/format.h"

extern const struct format rocprof_v1_format;

#endif
