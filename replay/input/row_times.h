/* Which times of a row are sound. An instant's end is its start. */
#ifndef ROCM_LTTNG_INPUT_ROW_TIMES_H
#define ROCM_LTTNG_INPUT_ROW_TIMES_H

#include "replay/model/read_stats.h"

/* 146 years. A trace adds the date of the boot to each time, and the sum must fit 63 bits. */
#define TIME_LIMIT_NS ((int64_t)1 << 62)

static inline bool times_are_sound(int64_t start, int64_t end)
{
    return start > 0 && end >= start && end < TIME_LIMIT_NS;
}

/* For times that are not sound. A missing end is 0. */
static inline enum rejection_reason times_flaw(int64_t start, int64_t end)
{
    return start <= 0 || start >= TIME_LIMIT_NS ? REJECTED_no_start
           : end == 0 || end >= TIME_LIMIT_NS   ? REJECTED_no_end
                                                : REJECTED_ends_before_start;
}

#endif
