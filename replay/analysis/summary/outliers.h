/* Calls that took far longer than others of their name and shape. docs/summary.md has the rule. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_OUTLIERS_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_OUTLIERS_H

#include "replay/analysis/summary/ranking.h"

enum {
    /* Less time than this is never an anomaly. */
    ANOMALY_LEAST_NS = 50000,
    OUTLIER_LEAST_CALLS = 10,
    OUTLIER_FACTOR = 3,
    OUTLIER_SPREADS = 10,
};

/* A row weighs its time above the median, and its timing is that of all its like. */
struct outliers {
    struct ranking slow, first;
    uint64_t slow_calls; /* With those that are not ranked. */
};

/* Of one name and shape it ranks only the `alike` slowest, or all if that is 0. */
int outliers_find(struct outliers *outliers, struct tallies *calls, unsigned alike,
                  unsigned workers, struct progress *progress, struct error *error);

/* Such as "grid 1024x1x1, workgroup 256x1x1" or "4096 bytes"; NULL for none. Use g_free(). */
char *shape_describe(const struct subject *subject);

#endif
