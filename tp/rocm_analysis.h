/* The rocm_analysis provider: the diagnoses that --explain adds. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER rocm_analysis

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tp/rocm_analysis.h"

#if !defined(ROCM_LTTNG_TP_ROCM_ANALYSIS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define ROCM_LTTNG_TP_ROCM_ANALYSIS_H

#include <lttng/tracepoint.h>

#include "tp/provider.h"

TP_CLASS(rocm_analysis, analysis_start)
TP_CLASS(rocm_analysis, device_end)
ROCM_ANALYSIS_EVENTS(TP_EVENT)

#endif

#include <lttng/tracepoint-event.h>
