/* Calls that took far longer than others of their name and shape. docs/summary.md has the rule. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_OUTLIERS_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_OUTLIERS_H

#include "replay/analysis/summary/rows.h"
#include "replay/sort/sort_queue.h"

enum {
    /* Less time than this is never an anomaly. */
    ANOMALY_LEAST_NS = 50000,
    OUTLIER_LEAST_CALLS = 10,
    OUTLIER_FACTOR = 3,
    OUTLIER_SPREADS = 10,
};

/* A row weighs its time above the median, and its timing is that of its whole group. */
struct outliers {
    struct row_ranking *slow, *first; /* Borrowed. */
    uint64_t slow_calls;              /* This includes those that are not ranked. */
    unsigned per_group;               /* The most calls of one group to rank, or 0 for all. */
    struct sort_queue *calls;         /* Owned: every call, by its group and then its duration. */
};

/* Only the major and the middle part of a group's key may be used. */
int outliers_add(struct outliers *outliers, const struct sort_key *group,
                 const struct single_call *call, struct error *error);

/* Once `calls` is sealed, call this for each group that is in it, in the order of their keys. */
int outliers_search(struct outliers *outliers, const char *name, const struct summary_row *group,
                    struct error *error);

/* Such as "grid 1024x1x1, workgroup 256x1x1" or "4096 bytes"; NULL for none. Use g_free(). */
char *call_shape_describe(const struct call_shape *shape);

#endif
