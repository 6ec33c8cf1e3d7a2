/*
 * Processes that fall behind their peers. Across nodes only durations are compared, never times.
 * docs/summary.md has the rules.
 */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_STRAGGLERS_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_STRAGGLERS_H

#include "replay/analysis/summary/engine.h"

/* A process's time in some names, and what as many calls take its peers. */
struct comparison {
    uint64_t own_ns;
    double expected_ns;
    unsigned peers;
};

struct summary_process {
    struct entity_key place;
    const struct summary_node *node; /* Borrowed. */
    unsigned index;
    const char *command;         /* Borrowed; or NULL. */
    struct window span, kernels; /* Of all its intervals, and of its kernels. */

    struct comparison computing, waiting;
    struct {
        bool is_kernel;
        uint64_t topic, calls;
    } habit; /* The kernel that it runs most often; without kernels, the call. */
};

enum lag_kind {
    LAG_SLOW_KERNELS,
    LAG_WAITS_LEAST,
    LAG_TAKES_LONGER,
    LAG_STARTS_LATE,
    LAG_KIND_COUNT,
};

extern const struct wording lag_wordings[LAG_KIND_COUNT];

struct lag {
    const struct summary_process *process;
    enum lag_kind kind;
    uint64_t own_ns, typical_ns, lag_ns;
    unsigned peers;
};

/* One process's calls of one name. */
struct usage {
    struct summary_process *process;
    uint64_t calls, total_ns;
};

/* Takes each name once, with a `struct usage` for each process that has it, which it reorders. */
void laggards_compare(const struct subject *subject, GArray *usages);

/* Afterwards: of `struct lag`, the greatest first. The caller unrefs it. */
GArray *laggards_find(const GPtrArray *processes);

#endif
