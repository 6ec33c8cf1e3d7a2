/*
 * Every channel and event of a trace, written once. The providers, the reader, the session and
 * `verify` all expand these lists. The names are public: add to them, never rename.
 *
 * An event list calls X(provider, event, channel, layout, log level). The layouts are in fields.h.
 */
#ifndef ROCM_LTTNG_TP_CHANNELS_H
#define ROCM_LTTNG_TP_CHANNELS_H

/* clang-format off */

#define API_CHANNELS(C, X) \
    C(X, hip_runtime, DEBUG_PROGRAM) \
    C(X, hip_compiler, DEBUG_MODULE) \
    C(X, hsa_core, DEBUG_MODULE) \
    C(X, hsa_amd_ext, DEBUG_MODULE) \
    C(X, hsa_image_ext, DEBUG_MODULE) \
    C(X, hsa_finalize_ext, DEBUG_MODULE) \
    C(X, marker, INFO) \
    C(X, rccl, DEBUG_PROGRAM) \
    C(X, ompt, DEBUG_PROGRAM) \
    C(X, mpi, DEBUG_PROGRAM) \
    C(X, rocdecode, DEBUG_PROGRAM) \
    C(X, rocjpeg, DEBUG_PROGRAM) \
    C(X, kfd, DEBUG_SYSTEM) \
    C(X, region, DEBUG_MODULE) \
    C(X, python, DEBUG_FUNCTION)

#define API_CHANNEL_NAME(X, channel, level) X(channel)

#define CHANNELS(X) \
    X(info) \
    API_CHANNELS(API_CHANNEL_NAME, X) \
    X(kernel_dispatch) \
    X(memory_copy) \
    X(memory_allocation) \
    X(scratch_memory) \
    X(sample) \
    X(counter) \
    X(analysis)

/* An end directly follows its start, and an instant its end: see event_end_of(). */
#define API_CHANNEL_EVENTS(X, channel, level) \
    X(rocm_api, channel##_start, channel, call_start, level) \
    X(rocm_api, channel##_end, channel, call_end, level) \
    X(rocm_api, channel##_instant, channel, instant, level)

#define ROCM_API_EVENTS(X) API_CHANNELS(API_CHANNEL_EVENTS, X)

#define ROCM_GPU_EVENTS(X) \
    X(rocm_gpu, kernel_dispatch_start, kernel_dispatch, kernel_start, INFO) \
    X(rocm_gpu, kernel_dispatch_end, kernel_dispatch, device_end, INFO) \
    X(rocm_gpu, memory_copy_start, memory_copy, copy_start, INFO) \
    X(rocm_gpu, memory_copy_end, memory_copy, device_end, INFO)

#define ROCM_MEMORY_EVENTS(X) \
    X(rocm_memory, memory_allocation_start, memory_allocation, allocation_start, DEBUG_SYSTEM) \
    X(rocm_memory, memory_allocation_end, memory_allocation, device_end, DEBUG_SYSTEM) \
    X(rocm_memory, scratch_memory_start, scratch_memory, allocation_start, DEBUG_SYSTEM) \
    X(rocm_memory, scratch_memory_end, scratch_memory, device_end, DEBUG_SYSTEM)

#define ROCM_METRIC_EVENTS(X) \
    X(rocm_metric, sample, sample, instant, DEBUG_UNIT) \
    X(rocm_metric, counter, counter, counter_value, DEBUG_UNIT)

#define ANALYSIS_INTERVAL(X, name) \
    X(rocm_analysis, name##_start, analysis, analysis_start, INFO) \
    X(rocm_analysis, name##_end, analysis, device_end, INFO)

#define ROCM_ANALYSIS_EVENTS(X) \
    ANALYSIS_INTERVAL(X, idle) \
    ANALYSIS_INTERVAL(X, wait) \
    ANALYSIS_INTERVAL(X, step) \
    ANALYSIS_INTERVAL(X, thread_state)

#define ROCM_INFO_EVENTS(X) \
    X(rocm_info, run, info, run_info, NOTICE) \
    X(rocm_info, node, info, node_info, NOTICE) \
    X(rocm_info, process, info, process_info, NOTICE) \
    X(rocm_info, thread, info, thread_info, NOTICE) \
    X(rocm_info, agent, info, agent_info, NOTICE) \
    X(rocm_info, queue, info, queue_info, NOTICE) \
    X(rocm_info, stream, info, stream_info, NOTICE) \
    X(rocm_info, code_object, info, code_object_info, NOTICE) \
    X(rocm_info, kernel_symbol, info, kernel_symbol_info, NOTICE) \
    X(rocm_info, counter, info, counter_info, NOTICE)

#define EVENTS(X) \
    ROCM_INFO_EVENTS(X) \
    ROCM_API_EVENTS(X) \
    ROCM_GPU_EVENTS(X) \
    ROCM_MEMORY_EVENTS(X) \
    ROCM_METRIC_EVENTS(X) \
    ROCM_ANALYSIS_EVENTS(X)

/* clang-format on */

#endif
