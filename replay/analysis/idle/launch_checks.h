/*
 * Finds what contradicts itself in the matches of launches to GPU work: a launch whose work is
 * missing from the profile, and work that starts before its launch.
 */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_LAUNCH_CHECKS_H
#define ROCM_LTTNG_ANALYSIS_IDLE_LAUNCH_CHECKS_H

#include "replay/analysis/analysis.h"
#include "replay/analysis/launches.h"

/* What a call is sure to put on a GPU. A small copy may need no GPU, so copies do not count. */
enum launch_kind {
    LAUNCHES_kernel,
    LAUNCHES_graph,
    LAUNCHES_nothing,
};

enum launch_kind launch_kind_of(const char *call);

/* For one node. It starts zeroed. */
struct launch_counts {
    uint64_t launches[LAUNCHES_nothing], lost[LAUNCHES_nothing];
    uint64_t early_kernels, earliest_by_ns;
};

/*
 * For one thread. It starts zeroed. A launch with no work counts as lost only between two that have
 * some, since a recording's start and end cut off the work of the launches near them.
 */
struct lost_launches {
    bool has_launched;
    uint64_t pending[LAUNCHES_nothing]; /* Launches with no work, since the last that had some. */
    uint64_t since_ns;                  /* When the first of those returned; or 0. */
};

/*
 * Takes a thread's matches that have a call, in the order of the calls. Returns the time from which
 * missing work may have run before this match's work, or 0 if none is missing.
 */
uint64_t launch_checks_add(struct launch_counts *counts, struct lost_launches *thread,
                           const struct launch_match *match, enum launch_kind kind);

void launch_checks_warn(const struct launch_counts *counts, const struct node_view *view);

#endif
