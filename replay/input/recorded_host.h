/* Finds the host of a run whose format names none, if it lies in a folder that `record` wrote. */
#ifndef ROCM_LTTNG_INPUT_RECORDED_HOST_H
#define ROCM_LTTNG_INPUT_RECORDED_HOST_H

#include "replay/model/origin.h"

/* `record` writes the host's name into this file, in its folder profile/ or profile/rank-N/. */
#define RECORDED_HOST_FILE ".record-host"

/* NULL if nothing says. Free the result with g_free(). */
char *recorded_host_of(const char *path, const struct origin *origin);

#endif
