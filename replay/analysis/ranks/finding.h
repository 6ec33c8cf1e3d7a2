/* Decides which ranks are stragglers, and puts the result of the analysis into words. */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_FINDING_H
#define ROCM_LTTNG_ANALYSIS_RANKS_FINDING_H

#include "replay/analysis/ranks/job.h"

/* Sets `run_ns`, `is_straggler`, `straggler`, `finding` and `finding_ns`. */
void make_finding(struct job *job);

#endif
