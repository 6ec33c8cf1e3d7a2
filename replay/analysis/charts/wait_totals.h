/* Who waited for whom in collectives, and when, for the report's charts. */
#ifndef ROCM_LTTNG_ANALYSIS_CHARTS_WAIT_TOTALS_H
#define ROCM_LTTNG_ANALYSIS_CHARTS_WAIT_TOTALS_H

#include "replay/analysis/gpu_time.h"
#include "replay/analysis/ranks/ranks.h"

enum {
    /* With more ranks than this, neighbours share a row of the map. */
    WAIT_MAP_ROWS = 16
};

struct rank_waits {
    const struct gpu_split *split;     /* Borrowed; or NULL. */
    uint64_t slices[GPU_TIME_SLICES];  /* Its exposed waits, in the slices of `split`. */
    unsigned row;                      /* Of the map. */
    uint64_t caused_ns[WAIT_MAP_ROWS]; /* How long the ranks of each row waited for it. */
};

/* It starts zeroed, and must not be moved once it listens. */
struct wait_totals {
    const struct ranks *ranks;       /* Borrowed. */
    const struct gpu_time *gpu_time; /* Borrowed. */
    GHashTable *by_rank;             /* Owned: from `struct rank` to `struct rank_waits`. */
    unsigned ranks_per_row;
};

void wait_totals_listen(struct wait_totals *waits, struct ranks *ranks,
                        const struct gpu_time *gpu_time);
void wait_totals_clear(struct wait_totals *waits);

/* Adds a GPU's exposed waits in each slice to `slices`. */
void wait_totals_add_slices(const struct wait_totals *waits, const struct gpu_split *split,
                            uint64_t *slices);

#endif
