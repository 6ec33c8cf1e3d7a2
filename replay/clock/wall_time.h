/* Wall-clock times as users type them, to the nanosecond. */
#ifndef ROCM_LTTNG_CLOCK_WALL_TIME_H
#define ROCM_LTTNG_CLOCK_WALL_TIME_H

#include <stdint.h>

#include "replay/base/error.h"

/* ISO 8601, in local time unless it has a zone; or "@" and Unix seconds. Both take a fraction. */
int wall_time_parse(const char *text, int64_t *unix_ns, struct error *error);

#endif
