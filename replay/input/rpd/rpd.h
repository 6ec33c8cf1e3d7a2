/* The RPD format: the databases of rocmProfileData, which came before rocpd. */
#ifndef ROCM_LTTNG_RPD_RPD_H
#define ROCM_LTTNG_RPD_RPD_H

#include "replay/input/format.h"

extern const struct format rpd_format;

#endif
