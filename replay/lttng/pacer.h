/* Holds events back until they are due, and measures how late they are then. */
#ifndef ROCM_LTTNG_LTTNG_PACER_H
#define ROCM_LTTNG_LTTNG_PACER_H

#include <stdint.h>

enum {
    /* A histogram with 32 steps for each power of two. */
    PACER_STEP_BITS = 5,
    PACER_BINS = 64 << PACER_STEP_BITS,
};

/* Set `speed` and zero the rest. */
struct pacer {
    double speed;
    int64_t began_ns;
    uint64_t first_ns;
    uint64_t count, worst_ns;
    uint64_t bins[PACER_BINS];
};

/* The first event is due at once. A late event does not put off the later ones. */
void pacer_await(struct pacer *pacer, uint64_t time_ns);

/* The lateness that `share` of the events stayed within, rounded up by at most 3%. */
uint64_t pacer_quantile_ns(const struct pacer *pacer, double share);

#endif
