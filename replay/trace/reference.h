#ifndef ROCM_LTTNG_TRACE_REFERENCE_H
#define ROCM_LTTNG_TRACE_REFERENCE_H

#include "replay/base/error.h"
#include "replay/model/reference.h"

/*
 * Of the traces below `path`, takes the clock of one from `hostname` if there is any, and of those
 * the kernel's. The time range covers all that share that clock, earlier replays apart.
 */
int reference_read(struct reference *reference, const char *path, const char *hostname,
                   struct error *error);

#endif
