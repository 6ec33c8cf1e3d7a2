/* The rows of a summary's tables, and rankings: the heaviest rows with the sum of the others. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_ROWS_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_ROWS_H

#include "replay/analysis/summary/timing.h"
#include "replay/analysis/top_list.h"
#include "replay/model/event_class.h"

/* A channel, or one of the input's categories within the channel `region`. */
struct summary_category {
    enum channel channel;
    const char *name;
    uint64_t hash;
    bool is_api;      /* Its regions are calls into a library that has no channel. */
    bool is_overhead; /* Its regions are the profiler's own work. */
    bool is_repeat;   /* Its regions only repeat kernels, copies or allocations. */
    /* Its intervals take self time from those around them, if those are of the same family. */
    bool nests;
    unsigned family;
};

/* A region without a thread, such as a wait on the GPU, is not a call and takes no self time. */
static inline bool is_off_thread(const struct summary_category *category, int64_t tid)
{
    return category->channel == CHANNEL_region && tid == EVENT_UNKNOWN;
}

/* What makes two intervals of one name comparable. What does not apply is 0, or no agent. */
struct call_shape {
    uint64_t grid[3];
    uint64_t size;
    uint32_t workgroup[3];
    int32_t agent;
};

struct single_call {
    uint64_t start_ns, duration_ns;
    int64_t tid;
};

/* Some intervals of one name, taken together. The pointers are borrowed. */
struct summary_row {
    const struct summary_category *category; /* NULL in a row of idle time. */
    struct summary_process *process;
    struct call_shape shape;
    struct timing timing;
    uint64_t uncovered_ns;   /* On an engine: the part of the time that no earlier work covers. */
    struct single_call call; /* The first one; in a table of slow calls, the slow one. */
    uint64_t median_ns;      /* Only in a table of slow calls. */
};

/* Adds the times of one `struct summary_row` to another. It suits a group_by. */
void summary_row_add(void *sum, const void *part);

struct named_row {
    const char *name; /* NULL in the row that sums those which a limit leaves out. */
    uint64_t rows;    /* How many rows this one stands for. */
    struct summary_row row;
};

/* One list of a top_list whose values are `struct summary_row`. */
struct row_ranking {
    struct top_list *top; /* Borrowed. */
    unsigned list;
    bool is_engine; /* Its rows weigh their uncovered time, and not their total. */
    struct named_row others;
    /* Rows that no limit leaves out, the longest first. They are borrowed. */
    const struct named_row *pinned;
    unsigned pinned_count;
};

/* All the rankings of a summary. They share one top_list, and so one budget of memory. */
struct row_rankings {
    struct top_list *top; /* Owned. */
    GPtrArray *all;       /* Owned: of `struct row_ranking`, by list. */
};

/* `limit` is the most rows in each ranking, or 0 for all. The structure must not be moved. */
void row_rankings_init(struct row_rankings *rankings, const char *temp_dir, unsigned limit);
void row_rankings_clear(struct row_rankings *rankings);
struct row_ranking *row_rankings_new(struct row_rankings *rankings);

void row_ranking_add(const struct row_ranking *ranking, uint64_t weight, const char *name,
                     const struct summary_row *row);

/* The number of rows that were added, whatever the limit. */
uint64_t row_ranking_count(const struct row_ranking *ranking);

/* Reads a ranking after top_list_finish(). Start with only `ranking` set. */
struct row_cursor {
    const struct row_ranking *ranking;
    const struct group *ahead;
    unsigned pinned;
    bool has_begun, is_ahead, has_ended;
    struct named_row at; /* The present row. */
};

/* Returns 1 for each row, the heaviest first and the others' sum last; then 0; -1 on failure. */
int row_cursor_next(struct row_cursor *cursor, struct error *error);

/* Orders rows of `struct named_row` as an engine's ranking does, by their uncovered time. */
int named_row_compare(const void *left, const void *right);

#endif
