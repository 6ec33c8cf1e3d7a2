/*
 * Finds the series that belong to one group of ranks. Where the input names no group, as that of
 * rocprofv3 never does, the times decide: see evidence.h.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_PEER_GROUPS_H
#define ROCM_LTTNG_ANALYSIS_RANKS_PEER_GROUPS_H

#include "replay/analysis/ranks/job.h"

/* Adds the job's groups, and counts the kernels of the series that are in none as unmatched. */
int find_peer_groups(struct job *job, struct error *error);

void peer_group_free(void *group);

#endif
