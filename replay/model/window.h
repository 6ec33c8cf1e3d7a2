/* A stretch of a node's clock, with both of its ends. */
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

/* Makes room for an interval in a window that started zeroed. A start of 0 is no time. */
static inline void window_widen(struct window *window, uint64_t start_ns, uint64_t end_ns)
{
    /* The subtraction makes 0 the largest. */
    if (start_ns - 1 < window->first_ns - 1)
        window->first_ns = start_ns;
    if (end_ns > window->last_ns)
        window->last_ns = end_ns;
}

#endif
