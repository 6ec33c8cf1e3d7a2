/*
 * Lines up two series from different nodes, whose clocks may be any distance apart. It slides one
 * along the other until the times between their ends agree. Those times vary from step to step, so
 * they identify the step even in a job that repeats itself.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_ALIGNMENT_H
#define ROCM_LTTNG_ANALYSIS_RANKS_ALIGNMENT_H

#include <math.h>
#include <string.h>

#include "replay/analysis/ranks/job.h"

/* How the clocks of two series relate, if the series are peers. */
struct clock_link {
    struct series *from, *to;
    struct clock_line line; /* From the own time of one to that of the other. */
    double error_ns;
    /* The best first. */
    enum {
        LINK_proven, /* Nothing but peers could end so closely together. */
        LINK_plausible,
        LINK_by_sends,
        LINK_none,
    } strength;
    double mismatch; /* The mean of mismatch_bits() over the pairs' ends. */
    double cost;     /* The same, plus what speaks against the link. Lower is better. */
    bool is_guess;   /* Another alignment may be the right one. */
};

struct clock_link align_series(struct series *from, struct series *to);

/* Orders two `struct clock_link`, the better first. */
int clock_link_compare(const void *left, const void *right);

/* Roughly the logarithm to base 2 of a difference in nanoseconds. */
static inline double mismatch_bits(double difference_ns)
{
    /* The bits of a double, read as an integer, are close to a multiple of its logarithm. */
    double mismatch = fabs(difference_ns) + 500;
    int64_t bits;
    memcpy(&bits, &mismatch, sizeof bits);
    return (double)bits * 0x1p-52 - 1023;
}

#endif
