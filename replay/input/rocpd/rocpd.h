/* The rocpd format: databases from rocprofv3 and rocprofiler-systems. */
#ifndef ROCM_LTTNG_INPUT_ROCPD_ROCPD_H
#define ROCM_LTTNG_INPUT_ROCPD_ROCPD_H

#include "replay/input/format.h"

extern const struct format rocpd_format;

#endif
