/* Finds the rank that a profiled process had in its job, where the format has no field for it. */
#ifndef ROCM_LTTNG_INPUT_RANK_H
#define ROCM_LTTNG_INPUT_RANK_H

#include "replay/model/origin.h"

/*
 * Each of these leaves an origin that has a rank as it is. The first takes a process's environment
 * as a JSON object, which may be NULL, and keeps nothing of it but the rank and the world size.
 */
void rank_from_environment(struct origin *origin, const char *json);
void rank_from_path(struct origin *origin, const char *path);

#endif
