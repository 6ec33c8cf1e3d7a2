/* --sync: gives every node the clock of the lowest rank's node, as the collectives relate them. */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_SYNC_H
#define ROCM_LTTNG_ANALYSIS_RANKS_SYNC_H

#include "replay/analysis/ranks/ranks.h"

/*
 * In place of clock_plans_refer(): reads the ranks, and fills in a zeroed plan for each node.
 * The options and the traces at `align_with` decide the reference node's plan, and the others
 * follow it. A node that no collective connects keeps its own clock, with a warning. It fails if
 * there are several nodes and none is connected.
 */
int sync_plans(struct clock_plan *plans, struct ranks *ranks, const struct clock_options *options,
               const char *const *align_with, struct error *error);

#endif
