/* The rocm_memory provider: allocations and frees. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER rocm_memory

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tp/rocm_memory.h"

#if !defined(ROCM_LTTNG_TP_ROCM_MEMORY_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define ROCM_LTTNG_TP_ROCM_MEMORY_H

#include <lttng/tracepoint.h>

#include "tp/provider.h"

TP_CLASS(rocm_memory, allocation_start)
TP_CLASS(rocm_memory, device_end)
ROCM_MEMORY_EVENTS(TP_EVENT)

#endif

#include <lttng/tracepoint-event.h>
