/* The tables of rocprof v1, the columns that we read, and the join that turns them into events. */
#ifndef ROCM_LTTNG_INPUT_ROCPROF_V1_V1_EVENTS_H
#define ROCM_LTTNG_INPUT_ROCPROF_V1_V1_EVENTS_H

#include "replay/input/synthetic_info.h"
#include "replay/sqlite/sort_join.h"

/* clang-format off */

#define V1_COMMON(C) \
    C(INTEGER, Index) C(INTEGER, _rowid_) C(START, BeginNs) C(END, EndNs) C(INTEGER, pid) \
    C(INTEGER, tid)
#define V1_CALL(C) V1_COMMON(C) C(TEXT, Name) C(TEXT, args)
#define V1_OPERATION(C) \
    V1_COMMON(C) C(TEXT, Name) C(INTEGER, dev_id) C(INTEGER, queue_id) C(INTEGER, stream_id) \
    C(TEXT, roctx_range)
/* Each column that is not listed here, nor ignored in rocprof_v1.c, is a hardware counter. */
#define V1_KERNEL(C) \
    V1_COMMON(C) C(TEXT, KernelName) C(INTEGER, gpu_id) C(INTEGER, queue_id) C(INTEGER, grd) \
    C(INTEGER, wgr) C(INTEGER, lds) C(INTEGER, scr) C(INTEGER, DispatchNs) C(INTEGER, vgpr) \
    C(INTEGER, arch_vgpr) C(INTEGER, accum_vgpr) C(INTEGER, sgpr) C(INTEGER, wave_size) \
    C(OTHERS, counters)

/* X(table, its columns). The tables of calls come first, since a call precedes its work. */
#define V1_TABLES(X) \
    X(HIP, V1_CALL) X(HSA, V1_CALL) X(KFD, V1_CALL) X(rocTX, V1_CALL) X(OPS, V1_OPERATION) \
    X(COPY, V1_OPERATION) X(KERN, V1_KERNEL)

/* clang-format on */

#define V1_ENUMERATOR(table, COLUMNS) V1_##table,
enum v1_kind {
    V1_TABLES(V1_ENUMERATOR) V1_KIND_COUNT
};

DB_ROW_TYPE(v1_call_row, V1_CALL)
DB_ROW_TYPE(v1_operation_row, V1_OPERATION)
DB_ROW_TYPE(v1_kernel_row, V1_KERNEL)

/* The context of the handler. All but `infos` is borrowed. */
struct v1_load {
    const struct load *load;
    struct string_pool *pool;
    bool has_operations; /* OPS has the kernels, so any in KERN are there a second time. */
    struct synthetic_info *infos[WORKERS_MAX]; /* The handler makes them. */
};

/* Groups each call with the GPU work that it launched. */
join_key_function v1_join_key;
extern const struct join_handler v1_join_handler;

#endif
