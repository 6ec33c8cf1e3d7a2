/* The heaviest few of any number of totals, and the sum of the others. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_RANKING_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_RANKING_H

#include "replay/analysis/summary/tallies.h"

struct ranked {
    uint64_t weight;
    struct subject subject; /* With a name of its own. */
    struct timing timing;
    struct occurrence occurrence; /* Of an outlier, with the median of its like. */
    uint64_t median_ns;
};

struct ranking {
    unsigned limit;  /* 0 for none. */
    GPtrArray *rows; /* Owned: of `struct ranked`. */
    uint64_t least_weight;
    uint64_t other_rows;
    struct timing others;
};

void ranking_init(struct ranking *ranking, unsigned limit);
void ranking_clear(struct ranking *ranking);

/* Both copy. A total weighs its time. */
void ranking_add(struct ranking *ranking, const struct ranked *row);
void ranking_add_total(struct ranking *ranking, const struct subject *subject,
                       const struct timing *timing);

/* Leaves no more rows than the limit, the heaviest first. */
void ranking_settle(struct ranking *ranking);

static inline uint64_t ranking_count(const struct ranking *ranking)
{
    return ranking->rows->len + ranking->other_rows;
}

#endif
