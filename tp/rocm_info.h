/* The rocm_info provider: what the ids in other events stand for. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER rocm_info

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tp/rocm_info.h"

#if !defined(ROCM_LTTNG_TP_ROCM_INFO_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define ROCM_LTTNG_TP_ROCM_INFO_H

#include <lttng/tracepoint.h>

#include "tp/provider.h"

TP_CLASS(rocm_info, run_info)
TP_CLASS(rocm_info, node_info)
TP_CLASS(rocm_info, process_info)
TP_CLASS(rocm_info, thread_info)
TP_CLASS(rocm_info, agent_info)
TP_CLASS(rocm_info, queue_info)
TP_CLASS(rocm_info, stream_info)
TP_CLASS(rocm_info, code_object_info)
TP_CLASS(rocm_info, kernel_symbol_info)
TP_CLASS(rocm_info, counter_info)
ROCM_INFO_EVENTS(TP_EVENT)

#endif

#include <lttng/tracepoint-event.h>
