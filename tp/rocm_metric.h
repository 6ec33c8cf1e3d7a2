/* The rocm_metric provider: samples and counter values. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER rocm_metric

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tp/rocm_metric.h"

#if !defined(ROCM_LTTNG_TP_ROCM_METRIC_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define ROCM_LTTNG_TP_ROCM_METRIC_H

#include <lttng/tracepoint.h>

#include "tp/provider.h"

TP_CLASS(rocm_metric, instant)
TP_CLASS(rocm_metric, counter_value)
ROCM_METRIC_EVENTS(TP_EVENT)

#endif

#include <lttng/tracepoint-event.h>
