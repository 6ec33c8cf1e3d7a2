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
    /* So many groups get a histogram, each once it has had so many calls. */
    HISTOGRAMS_MAX = 64,
    HISTOGRAM_FROM_CALLS = 1000,
};

/*
 * A call under ANOMALY_LEAST_NS is never slow, and matters only for its group's percentiles. Most
 * calls are that short, and counting them by duration is much quicker than sorting them.
 */
struct short_calls {
    struct sort_key group;
    uint64_t count;
    /* Counting a batch at a time lets the cache misses overlap. */
    uint16_t pending[256];
    uint32_t by_duration[ANOMALY_LEAST_NS];
};

/* A row weighs its time above the median, and its timing is that of its whole group. */
struct outliers {
    struct row_ranking *slow, *first; /* Borrowed. */
    uint64_t slow_calls;              /* This includes those that are not ranked. */
    unsigned per_group;               /* The most calls of one group to rank, or 0 for all. */
    struct sort_queue *calls;         /* Owned: every call, by its group and then its duration. */
    struct sort_queue *on_threads;    /* Owned: the slow calls of threads, by thread and start. */
    struct short_calls *histograms[HISTOGRAMS_MAX]; /* Owned; NULL after the last. */
};

void outliers_clear(struct outliers *outliers);

static inline bool category_has_outliers(const struct summary_category *category)
{
    return !category->is_repeat && !category->is_overhead && category->channel != CHANNEL_python;
}

/* Only the major and the middle part of a group's key may be used. `histogram` may be NULL. */
int outliers_add(struct outliers *outliers, const struct sort_key *group,
                 struct short_calls *histogram, const struct single_call *call,
                 struct error *error);

/* Returns a group's histogram, which it makes if there is room for another; or NULL. */
struct short_calls *outliers_histogram(struct outliers *outliers, const struct sort_key *group);

/* Once `calls` is sealed, call this for each group that is in it, in the order of their keys. */
int outliers_search(struct outliers *outliers, const struct group *found, struct error *error);

/*
 * Call this after the last group. One wait makes a call slow, and every range around that call too.
 * This ranks only the innermost.
 */
int outliers_finish(struct outliers *outliers, struct error *error);

/* Such as "grid 1024x1x1, workgroup 256x1x1" or "4096 bytes"; NULL for none. Use g_free(). */
char *call_shape_describe(const struct call_shape *shape);

#endif
