/*
 * Where the time went: profiles, engines, memory and anomalies, in memory that does not grow with
 * the events. Create; for each node, begin it and add its events; finish; read the findings.
 */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_SUMMARY_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_SUMMARY_H

#include "replay/analysis/summary/outliers.h"
#include "replay/analysis/summary/stragglers.h"
#include "replay/input/reader.h"

struct summary_settings {
    const struct read_settings *reading; /* Borrowed. */
    unsigned top;                        /* Rows in each ranking; 0 for all. */
    unsigned alike;                      /* See outliers_find(). */
    bool is_per_process;
    bool wants_workgroups, wants_outliers;
};

/* The names of one category. */
struct profile {
    struct entity_key place;
    const struct summary_process *process; /* NULL for all of them. */
    const struct summary_category *category;
    struct timing timing;
    struct ranking names;
    struct ranking workgroups; /* Of kernels, by name and workgroup size. */
};

/* What one process allocated on one agent. */
struct allocations {
    struct entity_key place; /* The kind is the channel. */
    const struct summary_process *process;
    const char *agent_type;
    uint64_t count, frees, allocated_bytes, peak_bytes, unfreed_bytes;
};

/* Borrowed from the summary. Lists go by node and process; profiles start with the GPU's work. */
struct findings {
    GPtrArray *nodes;       /* Of `struct summary_node`. */
    GPtrArray *processes;   /* Of `struct summary_process`. */
    GPtrArray *profiles;    /* Of `struct profile`. */
    GPtrArray *engines;     /* Of `struct engine`. */
    GPtrArray *allocations; /* Of `struct allocations`. */
    GArray *lags;           /* Of `struct lag`. */
    struct outliers outliers;
};

struct summary;

struct summary *summary_create(const struct summary_settings *settings);
void summary_destroy(struct summary *summary);

/* Borrows the node's name. */
void summary_begin_node(struct summary *summary, const struct reader *reader);
int summary_add(struct summary *summary, const struct event *event, struct error *error);

/* It advances the progress. */
int summary_finish(struct summary *summary, struct error *error);
const struct findings *summary_findings(const struct summary *summary);

#endif
