/* Count, sum, extremes and variance of some durations. Two of these can be added together. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_TIMING_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_TIMING_H

#include <glib.h>
#include <math.h>
#include <stdint.h>

/* Compares two numbers as strcmp() compares texts. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline int first_order(const int *orders, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (orders[i])
            return orders[i];
    }
    return 0;
}

/* The first of some comparisons that is not 0. */
#define FIRST_ORDER(...) \
    first_order((const int[]){__VA_ARGS__}, sizeof(int[]){__VA_ARGS__} / sizeof(int))

/* It starts zeroed. */
struct timing {
    uint64_t calls, total_ns, self_ns, min_ns, max_ns, bytes;
    uint64_t sized_ns;       /* The time of the copies whose size is known. */
    double mean_ns, squares; /* `squares` is the sum of the squared distances from the mean. */
};

/* The sum stops at INT64_MAX, which only a damaged file reaches. */
static inline uint64_t capped_sum(uint64_t a, uint64_t b)
{
    return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}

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

/* Returns NaN if the whole is 0. */
static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : NAN;
}

#endif
