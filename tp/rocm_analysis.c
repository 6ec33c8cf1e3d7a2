#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#include "tp/rocm_analysis.h"
