/* The rocm_gpu provider: kernels and copies. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER rocm_gpu

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tp/rocm_gpu.h"

#if !defined(ROCM_LTTNG_TP_ROCM_GPU_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define ROCM_LTTNG_TP_ROCM_GPU_H

#include <lttng/tracepoint.h>

#include "tp/provider.h"

TP_CLASS(rocm_gpu, kernel_start)
TP_CLASS(rocm_gpu, copy_start)
TP_CLASS(rocm_gpu, device_end)
ROCM_GPU_EVENTS(TP_EVENT)

#endif

#include <lttng/tracepoint-event.h>
