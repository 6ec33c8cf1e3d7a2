/* Puts ranks, kernels and causes of lateness into words. ranks.h declares two more of these. */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_RANK_WORDS_H
#define ROCM_LTTNG_ANALYSIS_RANKS_RANK_WORDS_H

#include "replay/analysis/ranks/job.h"

/* What a rank that never called the last collective did instead. Free it with g_free(). */
char *absent_rank_words(const struct job *job, const struct job_rank *rank);

/* A kernel's name as the text shows it. Free it with g_free(). */
char *kernel_title(const char *name);

#endif
