/* The text logs of rtg_tracer and of HCC_PROFILE=2. */
#ifndef ROCM_LTTNG_TEXT_TEXT_H
#define ROCM_LTTNG_TEXT_TEXT_H

#include "replay/input/format.h"

extern const struct format text_format;

#endif
