/*
 * Processes that fall behind their peers. Across nodes only durations are compared, never times.
 * docs/summary.md has the rules.
 */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_STRAGGLERS_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_STRAGGLERS_H

#include "replay/analysis/ranks/ranks.h"
#include "replay/analysis/summary/engine.h"

/* A process's time in some names, and what as many calls take its peers. */
struct peer_comparison {
    uint64_t own_ns;
    double expected_ns;
    unsigned peers;
};

struct summary_process {
    struct entity_key key;
    const struct summary_node *node; /* Borrowed. */
    unsigned index;
    int32_t rank;                /* Or EVENT_UNKNOWN. */
    const char *command;         /* Borrowed; or NULL. */
    struct window span, kernels; /* Of all its intervals, and of its kernels. */

    struct timing usage; /* Its calls of the name that is being compared. */
    struct peer_comparison computing, waiting;
    struct {
        bool is_kernel;
        uint64_t name_hash, calls;
    } signature; /* Its most frequent kernel or else call. Peers have the same signature. */
};

enum lag_kind {
    LAG_SLOW_KERNELS,
    LAG_WAITS_LEAST,
    LAG_TAKES_LONGER,
    LAG_STARTS_LATE,
    LAG_ARRIVES_LATE,
    LAG_KIND_COUNT,
};

extern const struct wording lag_wordings[LAG_KIND_COUNT];

struct lag {
    const struct summary_process *process;
    enum lag_kind kind;
    uint64_t own_ns, typical_ns, lag_ns;
    unsigned peers;
};

/*
 * Call this once for each name, with the processes that use it and their `usage` filled in. It
 * reorders them.
 */
void stragglers_compare(const struct summary_category *category, const char *name,
                        uint64_t name_hash, GPtrArray *users);

/*
 * Call this after all names. `ranks`, unless NULL, adds those that it has found to be late. Returns
 * `struct lag`, the greatest first. The caller unrefs it.
 */
GArray *stragglers_find(const GPtrArray *processes, const struct ranks *ranks);

#endif
