/*
 * Gives the nodes a rough common clock before any collective has been matched. It aligns pairs of
 * series from different nodes, and joins the nodes along the best of those links.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_CLOCK_LINKS_H
#define ROCM_LTTNG_ANALYSIS_RANKS_CLOCK_LINKS_H

#include "replay/analysis/ranks/job.h"

/* Sets each node's component, line and error. It fails only if it is cancelled. */
int link_clocks(struct job *job, struct error *error);

/* Applies a further line to all the nodes of a component. */
void move_component(struct job *job, unsigned component, struct clock_line line);

#endif
