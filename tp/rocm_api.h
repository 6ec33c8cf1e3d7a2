/* The rocm_api provider: calls, markers and other regions of a thread. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER rocm_api

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tp/rocm_api.h"

#if !defined(ROCM_LTTNG_TP_ROCM_API_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define ROCM_LTTNG_TP_ROCM_API_H

#include <lttng/tracepoint.h>

#include "tp/provider.h"

TP_CLASS(rocm_api, call_start)
TP_CLASS(rocm_api, call_end)
TP_CLASS(rocm_api, instant)
ROCM_API_EVENTS(TP_EVENT)

#endif

#include <lttng/tracepoint-event.h>
