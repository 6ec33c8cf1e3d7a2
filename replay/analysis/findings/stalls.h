/*
 * Sorts the GPUs' idle time by what a user could do about it. Which part of a run is start-up is
 * known only at the end, so the time is kept in chunks, and each chunk is counted or dropped whole.
 */
#ifndef ROCM_LTTNG_ANALYSIS_FINDINGS_STALLS_H
#define ROCM_LTTNG_ANALYSIS_FINDINGS_STALLS_H

#include "replay/analysis/idle/idle.h"

enum stall_kind {
    STALL_HOST,        /* The launching thread was busy with something else. */
    STALL_NO_CPU,      /* It was ready to run, but had no CPU. */
    STALL_SHORT_HOST,  /* It was running, in a short gap between two kernels. */
    STALL_SHORT_OTHER, /* In such a gap, the next kernel was queued, or its launch is unknown. */
    STALL_QUEUED,
    STALL_UNKNOWN,
    STALL_NOT_RECORDED,
    STALL_COPY,
    STALL_ALLOCATION,
    STALL_DRIVER,
    STALL_KIND_COUNT,
};

enum {
    SHORT_GAP_NS = 100000
};

/* The time of one kind, summed over the GPUs, and its greatest single cause. */
struct stall_sum {
    uint64_t ns, top_ns;
    char *top; /* Owned: that cause in words; or NULL. */
};

struct stalls;

/* Listens to `idle`. Borrows the settings. */
struct stalls *stalls_create(const struct read_settings *settings, struct idle *idle);
void stalls_destroy(struct stalls *stalls);

/* Call it once. `windows` has the `struct window` to count for each GPU, by its index. */
int stalls_sum(struct stalls *stalls, const GArray *windows,
               struct stall_sum sums[STALL_KIND_COUNT], struct error *error);

#endif
