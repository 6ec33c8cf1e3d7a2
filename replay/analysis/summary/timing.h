/* Count, sum, extremes and variance of some durations. Two of these can be added together. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_TIMING_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_TIMING_H

#include <glib.h>
#include <math.h>
#include <stdint.h>

#include "replay/base/numbers.h"

/* It starts zeroed. */
struct timing {
    uint64_t calls, total_ns, self_ns, min_ns, max_ns, bytes;
    uint64_t sized_ns;       /* The time of the copies whose size is known. */
    double mean_ns, squares; /* `squares` is the sum of the squared distances from the mean. */
};

static inline struct timing timing_of(uint64_t ns)
{
    return (struct timing){1, ns, ns, ns, ns, .mean_ns = (double)ns};
}

static inline void timing_add(struct timing *sum, const struct timing *part)
{
    sum->self_ns = capped_sum(sum->self_ns, part->self_ns);
    if (!part->calls)
        return;
    double distance = part->mean_ns - sum->mean_ns;
    double weight = (double)part->calls / (double)(sum->calls + part->calls);
    sum->squares += part->squares + distance * distance * (double)sum->calls * weight;
    sum->mean_ns += distance * weight;
    sum->min_ns = sum->calls ? MIN(sum->min_ns, part->min_ns) : part->min_ns;
    sum->max_ns = MAX(sum->max_ns, part->max_ns);
    sum->calls += part->calls;
    sum->total_ns = capped_sum(sum->total_ns, part->total_ns);
    sum->sized_ns = capped_sum(sum->sized_ns, part->sized_ns);
    sum->bytes = capped_sum(sum->bytes, part->bytes);
}

static inline uint64_t timing_mean_ns(const struct timing *timing)
{
    return timing->calls ? (timing->total_ns + timing->calls / 2) / timing->calls : 0;
}

/* The sample standard deviation. */
static inline uint64_t timing_deviation_ns(const struct timing *timing)
{
    if (timing->calls < 2)
        return 0;
    return (uint64_t)llround(sqrt(timing->squares / (double)(timing->calls - 1)));
}

#endif
