/*
 * The analysis of where the time went: a profile of each category, the use of each GPU and copy
 * engine, memory, slow calls and processes that lag. Its memory does not grow with the number of
 * events or names. Create it, run it with the driver, and read the result.
 */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_SUMMARY_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_SUMMARY_H

#include "replay/analysis/analysis.h"
#include "replay/analysis/summary/memory_use.h"
#include "replay/analysis/summary/outliers.h"
#include "replay/analysis/summary/stragglers.h"

struct summary_settings {
    const struct read_settings *input; /* Borrowed. */
    const struct ranks *ranks; /* Borrowed; or NULL. Its analysis must come before this one. */
    unsigned top;              /* The most rows in each ranking, or 0 for all. */
    unsigned slow_per_group;   /* The most slow calls of one name and shape, or 0 for all. */
    bool is_per_process;
    bool merges_calls; /* The calls of all libraries share one profile, that of hip_runtime. */
    bool wants_workgroups, wants_outliers;
};

/* The names of one category. The pointers are borrowed. */
struct profile {
    struct entity_key key;
    const struct summary_process *process; /* NULL for all of them. */
    const struct summary_category *category;
    struct timing timing;
    struct row_ranking *names;
    struct row_ranking *workgroups; /* Kernels by name and workgroup size. */
};

/* The lists are in the order of nodes and processes. Profiles start with the GPU's work. */
struct summary_result {
    GPtrArray *nodes;     /* Of `struct summary_node`. */
    GPtrArray *processes; /* Of `struct summary_process`. */
    GPtrArray *profiles;  /* Of `struct profile`. */
    GPtrArray *engines;   /* Of `struct engine`. */
    GPtrArray *memory;    /* Of `struct memory_use`. */
    GArray *lags;         /* Of `struct lag`. */
    struct outliers outliers;
};

struct summary;

struct summary *summary_create(const struct summary_settings *settings);
void summary_destroy(struct summary *summary);

struct analysis summary_analysis(struct summary *summary);

/* Valid once the driver has run the analysis, and until summary_destroy(). */
const struct summary_result *summary_result(const struct summary *summary);

#endif
