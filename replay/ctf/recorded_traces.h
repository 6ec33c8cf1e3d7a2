/* Finds the system traces that `record` left for a profile, from the profile's path. */
#ifndef ROCM_LTTNG_CTF_RECORDED_TRACES_H
#define ROCM_LTTNG_CTF_RECORDED_TRACES_H

#include "replay/analysis/driver.h"

/*
 * Gives an open driver the scheduling sources of its first input, if that is a file in a recorded
 * folder. For one rank's file they are that rank's own trace and its node's kernel trace, since the
 * other ranks may not have written theirs yet. Returns false if there are none.
 */
bool recorded_traces_use(struct driver *driver);

#endif
