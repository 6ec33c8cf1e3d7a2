/*
 * Looks for the end of a job that hung: some ranks are in a collective that never finished, and
 * others never called it. A kernel that never ends is not recorded, so the sign is a call of RCCL
 * with no kernel. A profiler that closes open records at the end leaves a long, unmatched kernel.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_HANG_H
#define ROCM_LTTNG_ANALYSIS_RANKS_HANG_H

#include "replay/analysis/ranks/job.h"

/* Fills in the job's `hang`, after count_waits(). */
int find_hang(struct job *job, struct error *error);

#endif
