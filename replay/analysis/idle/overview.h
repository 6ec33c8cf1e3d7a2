/* Idle time summed over all GPUs of all nodes, with the largest causes and the longest gaps. */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_OVERVIEW_H
#define ROCM_LTTNG_ANALYSIS_IDLE_OVERVIEW_H

#include "replay/analysis/idle/idle.h"

enum {
    IDLE_OVERVIEW_CAUSES = 8,
    IDLE_OVERVIEW_GAPS = 5, /* Create the analysis with at least this `top`. */
};

struct overview_cause {
    enum idle_kind kind;
    const char *words;
    uint64_t ns;
};

struct overview_gap {
    const struct idle_gpu *gpu;
    uint64_t begin_ns, end_ns;
    const char *work;            /* That ended it. */
    struct overview_cause cause; /* Its largest. */
};

/* It starts zeroed, and borrows the GPUs from the analysis. */
struct idle_overview {
    uint64_t total_ns, kind_ns[IDLE_KIND_COUNT], state_ns[SCHED_STATE_COUNT];
    uint64_t communication_ns;       /* Exposed. It is busy time, and so not part of the total. */
    GPtrArray *gpus;                 /* Of `struct idle_gpu`, by node and number. */
    GArray *causes;                  /* Of `struct overview_cause`, the largest first. */
    uint64_t other_causes, other_ns; /* The number and the sum of those that are not listed. */
    GArray *gaps;                    /* Of `struct overview_gap`, the longest first. */
    GStringChunk *texts;
};

/* Call it once the driver has run the analysis. */
int idle_overview_fill(struct idle_overview *overview, struct idle *idle,
                       const struct read_settings *settings, struct error *error);
void idle_overview_clear(struct idle_overview *overview);

#endif
