/*
 * Three filters cannot be tested on an event alone. --rank needs each run's rank, --within needs
 * to know which call launched each kernel, and --steps needs the steps. This works them out, for
 * the last two by reading the inputs once, and stores the answers in the filter.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RESOLVE_FILTER_H
#define ROCM_LTTNG_ANALYSIS_RESOLVE_FILTER_H

#include "replay/analysis/driver.h"

/* driver_open() calls it. It fails if the inputs have no such rank, range or step. */
int resolve_filter(struct driver *driver, struct error *error);

#endif
