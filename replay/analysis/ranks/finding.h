/* Decides which ranks are stragglers, and puts the result of the analysis into words. */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_FINDING_H
#define ROCM_LTTNG_ANALYSIS_RANKS_FINDING_H

#include "replay/analysis/ranks/job.h"

/* Sets `run_ns`, `is_straggler`, `straggler`, `finding` and `finding_ns`. */
void make_finding(struct job *job);

/* What a rank that never called the last collective did instead. Free it with g_free(). */
char *absent_rank_words(const struct job *job, const struct job_rank *rank);

/* A kernel's name as the text shows it. Free it with g_free(). */
char *kernel_title(const char *name);

#endif
