/* The providers of all the events in channels.h. */
#ifndef ROCM_LTTNG_TP_PROVIDERS_H
#define ROCM_LTTNG_TP_PROVIDERS_H

#include "tp/rocm_analysis.h"
#include "tp/rocm_api.h"
#include "tp/rocm_gpu.h"
#include "tp/rocm_info.h"
#include "tp/rocm_memory.h"
#include "tp/rocm_metric.h"

#endif
