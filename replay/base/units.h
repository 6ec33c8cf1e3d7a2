/* Units of time. */
#ifndef ROCM_LTTNG_BASE_UNITS_H
#define ROCM_LTTNG_BASE_UNITS_H

#include <stdint.h>

#define SECOND_NS INT64_C(1000000000)

#endif
