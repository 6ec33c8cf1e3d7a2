/*
 * The statistics by which we judge whether two series belong to the same collectives.
 *
 * The members of a collective end together, however far apart they started: whoever starts early
 * runs longer. Kernels of two separate groups do the opposite. They take about the same time, so
 * whichever starts early also ends early.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_EVIDENCE_H
#define ROCM_LTTNG_ANALYSIS_RANKS_EVIDENCE_H

#include "replay/analysis/ranks/job.h"

enum {
    EVIDENCE_SAMPLES = 64,
    /* Differences below this are noise in any case. */
    EVIDENCE_NOISE_NS = 2000,
};

/* It starts zeroed. A sample is a kernel of one series, and the other's that fits it best. */
struct evidence {
    unsigned count;
    unsigned together; /* They overlap, and their ends are near or one contains the other. */
    unsigned coupled;  /* They also end far closer together than they start. */
    /* They are not together, or their ends are as far apart as their starts. */
    unsigned independent;
    double end_gaps[EVIDENCE_SAMPLES]; /* Without the part that the clocks' error may explain. */
    double duration_gaps[EVIDENCE_SAMPLES]; /* Signed. No error of the clocks affects them. */
};

/* Takes two kernels in common times. `error_ns` is how far off those times may be. */
void evidence_add(struct evidence *evidence, struct window a, struct window b, double error_ns);

static inline bool evidence_is_together(const struct evidence *evidence)
{
    return evidence->count > 0 && 10 * evidence->together >= 9 * evidence->count;
}

/* A good part of the kernels, at least, are members of the same collectives. */
static inline bool evidence_is_partly_coupled(const struct evidence *evidence)
{
    return evidence->coupled >= 3 && 6 * evidence->coupled >= evidence->count;
}

/* The index of the series' kernel that ends nearest to this time on its own clock. */
size_t series_nearest_end(struct series *series, uint64_t end_ns);

#endif
