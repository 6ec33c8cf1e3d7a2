/* Small operations on numbers: comparisons for sorting, sums that cannot overflow, and shares. */
#ifndef ROCM_LTTNG_BASE_NUMBERS_H
#define ROCM_LTTNG_BASE_NUMBERS_H

#include <math.h>
#include <stddef.h>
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

/* For sorting an array of uint64_t. */
static inline int compare_uint64(const void *left, const void *right)
{
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The sum stops at INT64_MAX, which only a damaged file reaches. */
static inline uint64_t capped_sum(uint64_t a, uint64_t b)
{
    return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}

/* Returns NaN if the whole is 0. */
static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : NAN;
}

#endif
