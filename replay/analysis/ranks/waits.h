/* Adds up who waited for whom, and keeps the costliest collectives and the bandwidths. */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_WAITS_H
#define ROCM_LTTNG_ANALYSIS_RANKS_WAITS_H

#include "replay/analysis/ranks/job.h"

/* Fills in the ranks' sums and causes, and the job's counts, in one pass over the collectives. */
int count_waits(struct job *job, struct error *error);

#endif
