/*
 * Fits each node's clock to all the matched collectives, and bounds its error.
 *
 * The members of a collective end together, so the estimate is a robust line through the
 * differences of their ends. The bound needs no such assumption. No member ends before every member
 * has started, so each collective confines the offset between two nodes to a range, and the true
 * line passes through all these ranges.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_CLOCK_FIT_H
#define ROCM_LTTNG_ANALYSIS_RANKS_CLOCK_FIT_H

#include "replay/analysis/ranks/job.h"

/*
 * Improves each node's line and sets its bound. The reference's own time becomes the common time.
 */
int fit_clocks(struct job *job, struct job_node *reference, struct error *error);

#endif
