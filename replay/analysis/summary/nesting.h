/* Self time: each moment of a thread belongs to the open interval that started last. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_NESTING_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_NESTING_H

#include "replay/analysis/summary/tallies.h"

struct open_call {
    const struct summary_category *category; /* Borrowed. */
    uint32_t lane;
    uint64_t start_ns, self_ns;
    uint64_t resumed_ns; /* When it last became the innermost. */
};

/* One thread's. Starts zeroed. */
struct nesting {
    struct open_call *calls; /* Owned: by start. */
    size_t count, capacity;
};

void nesting_clear(struct nesting *nesting);
void nesting_enter(struct nesting *nesting, const struct event *start,
                   const struct summary_category *category);

/* Every end must have had its start. */
struct open_call nesting_leave(struct nesting *nesting, const struct event *end);

#endif
