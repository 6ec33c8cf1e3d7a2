/* What findings.c measures and finds, and findings_result.c writes. */
#ifndef ROCM_LTTNG_ANALYSIS_FINDINGS_FINDINGS_STATE_H
#define ROCM_LTTNG_ANALYSIS_FINDINGS_FINDINGS_STATE_H

#include "replay/analysis/findings/findings.h"
#include "replay/analysis/findings/stalls.h"

struct findings {
    struct finding_sources sources;
    struct stalls *stalls; /* Owned. */
    GArray *list;          /* Owned: of `struct finding`, the costliest first. */
    uint64_t kernels, tiny_kernels, single_launches, graph_launches;
    uint64_t evicted_ns;  /* Evictions during kernels, over the whole run and all GPUs. */
    const char *eviction; /* Borrowed: the name of one of them. */

    /* The time that is judged: the steps after the warm-up, or without steps the whole run. */
    bool has_steps;
    bool is_partial; /* The filters drop some of the work in it, so nothing can be judged. */
    unsigned gpus;
    uint64_t ns[WORK_KIND_COUNT], total_ns; /* Summed over the GPUs. */
    uint64_t not_recorded_ns; /* Likewise. It lies within that time, and is taken out of it. */
    uint64_t outside_ns; /* The mean time from first work to last that is not in those steps. */
};

#endif
