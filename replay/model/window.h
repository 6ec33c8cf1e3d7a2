/* A range of times on a node's clock, which includes both of its ends. */
#ifndef ROCM_LTTNG_MODEL_WINDOW_H
#define ROCM_LTTNG_MODEL_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

struct window {
    uint64_t first_ns, last_ns;
};

#define WINDOW_ALL ((struct window){0, UINT64_MAX})

static inline bool window_meets(const struct window *window, uint64_t start_ns, uint64_t end_ns)
{
    return start_ns <= window->last_ns && end_ns >= window->first_ns;
}

/* Widens a window, which started zeroed, to hold an interval. A start of 0 is ignored. */
static inline void window_widen(struct window *window, uint64_t start_ns, uint64_t end_ns)
{
    /* The subtraction wraps 0 around to the largest value. */
    if (start_ns - 1 < window->first_ns - 1)
        window->first_ns = start_ns;
    if (end_ns > window->last_ns)
        window->last_ns = end_ns;
}

#endif
