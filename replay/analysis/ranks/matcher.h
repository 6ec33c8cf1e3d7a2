/*
 * Goes through the series of each group together, and yields the kernels that form one collective.
 * Kernels match if they have the same sequence number or, without one, if they are each series'
 * next to end. Either way they must pass the test of causality: none ends before another has
 * started.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_MATCHER_H
#define ROCM_LTTNG_ANALYSIS_RANKS_MATCHER_H

#include "replay/analysis/ranks/job.h"

struct matched_kernel {
    struct series *series;
    size_t index;              /* In the series. */
    struct logged_span span;   /* On its own clock. */
    uint64_t start_ns, end_ns; /* In common time. */
};

struct match {
    const struct peer_group *group;
    const struct matched_kernel *kernels; /* At least two. */
    unsigned count;
    bool is_barrier;
    const struct matched_kernel *last_to_start, *first_to_end;
};

/* The match is borrowed for the call. */
typedef int match_function(void *context, const struct match *match, struct error *error);

/*
 * Calls the function for each collective, in the order of their ends. Unless `unmatched` is NULL,
 * it adds the kernels that have no match to it, by reason.
 */
int match_collectives(struct job *job, match_function *function, void *context, uint64_t *unmatched,
                      struct error *error);

#endif
