/*
 * A linear map from one clock's times to another's: an offset, and a drift. The arithmetic wraps,
 * so a mapped time may lie before the other clock's 0. Compare such times with time_since().
 */
#ifndef ROCM_LTTNG_CLOCK_CLOCK_LINE_H
#define ROCM_LTTNG_CLOCK_CLOCK_LINE_H

#include <stdint.h>

/* Zeroed, it changes no time. */
struct clock_line {
    uint64_t at_ns;
    int64_t offset_ns; /* What is added to the time `at_ns`. */
    double drift;      /* How much more is added for each nanosecond after it. Far below 1. */
};

static inline int64_t time_since(uint64_t time_ns, uint64_t origin_ns)
{
    return (int64_t)(time_ns - origin_ns);
}

/* A later time never maps to an earlier one. */
static inline uint64_t clock_line_map(const struct clock_line *line, uint64_t time_ns)
{
    int64_t drifted_ns = (int64_t)(line->drift * (double)time_since(time_ns, line->at_ns));
    return time_ns + (uint64_t)line->offset_ns + (uint64_t)drifted_ns;
}

static inline struct clock_line clock_line_invert(const struct clock_line *line)
{
    uint64_t at_ns = clock_line_map(line, line->at_ns);
    return (struct clock_line){at_ns, time_since(line->at_ns, at_ns),
                               -line->drift / (1 + line->drift)};
}

/* The line that does what `first` and then `second` do. */
static inline struct clock_line clock_line_chain(struct clock_line first, struct clock_line second)
{
    uint64_t mapped_ns = clock_line_map(&second, clock_line_map(&first, first.at_ns));
    return (struct clock_line){first.at_ns, time_since(mapped_ns, first.at_ns),
                               first.drift + second.drift + first.drift * second.drift};
}

#endif
