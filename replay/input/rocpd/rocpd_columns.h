/* The rocpd tables that we know, and the columns that we read from each. */
#ifndef ROCM_LTTNG_ROCPD_ROCPD_COLUMNS_H
#define ROCM_LTTNG_ROCPD_ROCPD_COLUMNS_H

#include "replay/sqlite/db_value.h"

/* clang-format off */

/* The tables that are joined by event. The first column of each is the event's id. */
#define JOINED_TABLES(X) \
    X(event) X(arg) X(call_stack) X(line_info) X(region) X(kernel_dispatch) X(memory_copy) \
    X(memory_allocate) X(gpu_interval) X(other_interval) X(other_instant) X(sample) X(pmc_event)

/* "gpu_interval" stands for hip_event and graph_launch, and "other" for any unknown timed table. */
#define ROCPD_TABLES(X) \
    JOINED_TABLES(X) X(metadata) X(string) X(track) X(info_node) X(info_process) X(info_thread) \
    X(info_agent) X(info_queue) X(info_stream) X(info_code_object) X(info_kernel_symbol) \
    X(info_pmc) X(timestamp) X(info_category) X(info_pc) X(info_source_code)

#define COLUMNS_SPAN(C) \
    C(INTEGER, event_id) C(INTEGER, id) C(INTEGER, pid) C(INTEGER, tid) C(START, start) \
    C(END, end)
#define COLUMNS_FRAME(C) \
    C(INTEGER, event_id) C(INTEGER, id) C(TEXT, function) C(TEXT, file) C(INTEGER, line)

#define COLUMNS_event(C) \
    C(INTEGER, id) C(INTEGER, category_id) C(INTEGER, stack_id) C(INTEGER, parent_stack_id) \
    C(JSON, call_stack) C(JSON, line_info) C(JSON, extdata)
#define COLUMNS_arg(C) \
    C(INTEGER, event_id) C(INTEGER, id) C(INTEGER, position) C(TEXT, name) C(TEXT, value)
#define COLUMNS_call_stack(C) COLUMNS_FRAME(C) C(INTEGER, depth)
#define COLUMNS_line_info(C) COLUMNS_FRAME(C) C(TEXT, source_file) C(INTEGER, source_line)
#define COLUMNS_region(C) COLUMNS_SPAN(C) C(INTEGER, name_id)
#define COLUMNS_kernel_dispatch(C) \
    COLUMNS_SPAN(C) C(INTEGER, agent_id) C(INTEGER, kernel_id) C(INTEGER, dispatch_id) \
    C(INTEGER, queue_id) C(INTEGER, stream_id) C(INTEGER, private_segment_size) \
    C(INTEGER, group_segment_size) C(INTEGER, workgroup_size_x) C(INTEGER, workgroup_size_y) \
    C(INTEGER, workgroup_size_z) C(INTEGER, grid_size_x) C(INTEGER, grid_size_y) \
    C(INTEGER, grid_size_z) C(INTEGER, region_name_id) C(OTHERS, others)
#define COLUMNS_memory_copy(C) \
    COLUMNS_SPAN(C) C(INTEGER, name_id) C(INTEGER, dst_agent_id) C(INTEGER, dst_address) \
    C(INTEGER, src_agent_id) C(INTEGER, src_address) C(INTEGER, size) C(INTEGER, queue_id) \
    C(INTEGER, stream_id) C(INTEGER, region_name_id) C(OTHERS, others)
#define COLUMNS_memory_allocate(C) \
    COLUMNS_SPAN(C) C(INTEGER, agent_id) C(TEXT, type) C(TEXT, level) C(INTEGER, address) \
    C(INTEGER, size) C(INTEGER, queue_id) C(INTEGER, stream_id) C(JSON, extdata) C(OTHERS, others)
#define COLUMNS_gpu_interval(C) \
    COLUMNS_SPAN(C) C(INTEGER, name_id) C(INTEGER, agent_id) C(INTEGER, queue_id) \
    C(INTEGER, stream_id) C(OTHERS, others)
#define COLUMNS_other_interval(C) COLUMNS_SPAN(C) C(INTEGER, name_id) C(OTHERS, others)
#define COLUMNS_other_instant(C) \
    C(INTEGER, event_id) C(INTEGER, id) C(INTEGER, pid) C(INTEGER, tid) C(START, timestamp) \
    C(INTEGER, name_id) C(OTHERS, others)
#define COLUMNS_sample(C) \
    C(INTEGER, event_id) C(INTEGER, id) C(INTEGER, track_id) C(START, timestamp) \
    C(INTEGER, name_id)
#define COLUMNS_pmc_event(C) \
    C(INTEGER, event_id) C(INTEGER, id) C(INTEGER, pmc_id) C(REAL, value) C(INTEGER, sample_id) \
    C(JSON, extdata) C(OTHERS, others)

#define COLUMNS_metadata(C) C(TEXT, tag) C(TEXT, value)
#define COLUMNS_string(C) C(INTEGER, id) C(TEXT, string)
#define COLUMNS_track(C) \
    C(INTEGER, id) C(INTEGER, pid) C(INTEGER, tid) C(INTEGER, agent_id) C(INTEGER, queue_id) \
    C(INTEGER, stream_id) C(INTEGER, name_id)
#define COLUMNS_info_node(C) \
    C(TEXT, hostname) C(TEXT, machine_id) C(TEXT, system_name) C(TEXT, release) C(TEXT, version) \
    C(TEXT, hardware_name)
/* `environment` may hold secrets. Only the catalog reads it, and keeps only the rank. */
#define COLUMNS_info_process(C) \
    C(INTEGER, id) C(INTEGER, pid) C(INTEGER, ppid) C(INTEGER, fini) C(TEXT, command) \
    C(INTEGER, start) C(INTEGER, init) C(JSON, environment)
#define COLUMNS_info_thread(C) C(INTEGER, id) C(INTEGER, pid) C(INTEGER, tid) C(TEXT, name)
#define COLUMNS_info_agent(C) \
    C(INTEGER, id) C(INTEGER, pid) C(TEXT, type) C(INTEGER, type_index) C(INTEGER, absolute_index) \
    C(INTEGER, logical_index) C(TEXT, name) C(TEXT, product_name) C(TEXT, vendor_name)
#define COLUMNS_info_queue(C) C(INTEGER, id) C(INTEGER, pid) C(TEXT, name)
#define COLUMNS_info_stream(C) C(INTEGER, id) C(INTEGER, pid) C(TEXT, name)
#define COLUMNS_info_code_object(C) \
    C(INTEGER, id) C(INTEGER, pid) C(INTEGER, agent_id) C(TEXT, uri) C(INTEGER, load_base) \
    C(INTEGER, load_size)
#define COLUMNS_info_kernel_symbol(C) \
    C(INTEGER, id) C(INTEGER, pid) C(INTEGER, code_object_id) C(TEXT, kernel_name) \
    C(TEXT, display_name) C(INTEGER, sgpr_count) C(INTEGER, arch_vgpr_count) \
    C(INTEGER, accum_vgpr_count) C(INTEGER, private_segment_size) C(INTEGER, group_segment_size)
#define COLUMNS_info_pmc(C) \
    C(INTEGER, id) C(INTEGER, pid) C(INTEGER, agent_id) C(TEXT, name) C(TEXT, symbol) \
    C(TEXT, units) C(TEXT, description) \
    C(INTEGER, xcc) C(INTEGER, shader_engine) C(INTEGER, shader_array) C(INTEGER, instance)

/* These tables of schema 4 are looked up by id and never scanned. */
#define COLUMNS_timestamp(C) C(INTEGER, id) C(INTEGER, value)
#define COLUMNS_info_category(C) C(INTEGER, id) C(TEXT, name)
#define COLUMNS_info_pc(C) C(INTEGER, id) C(TEXT, function) C(TEXT, file) C(INTEGER, line)
#define COLUMNS_info_source_code(C) C(INTEGER, id) C(TEXT, file) C(INTEGER, line_number)

/* clang-format on */

#define TABLE_ENUMERATOR(table) TABLE_##table,
enum rocpd_kind {
    ROCPD_TABLES(TABLE_ENUMERATOR) ROCPD_KIND_COUNT
};

#define ROW_TYPE(table) DB_ROW_TYPE(table##_row, COLUMNS_##table)
ROCPD_TABLES(ROW_TYPE)
DB_ROW_TYPE(span_row, COLUMNS_SPAN)
DB_ROW_TYPE(frame_row, COLUMNS_FRAME)

#define ROW_MEMBER(table) struct table##_row table;
union __attribute__((may_alias)) rocpd_row {
    struct db_value values[DB_ROW_VALUES_MAX];
    struct span_row span;
    struct frame_row frame;
    ROCPD_TABLES(ROW_MEMBER)
};

extern const struct db_table_spec rocpd_specs[ROCPD_KIND_COUNT];

static inline bool rocpd_is_timed(enum rocpd_kind kind)
{
    return kind >= TABLE_region && kind <= TABLE_sample;
}

static inline bool rocpd_is_annotation(enum rocpd_kind kind)
{
    return kind >= TABLE_arg && kind <= TABLE_line_info;
}

static inline bool rocpd_is_joined(enum rocpd_kind kind)
{
    return kind <= TABLE_pmc_event;
}

static inline bool rocpd_is_other(enum rocpd_kind kind)
{
    return kind >= TABLE_gpu_interval && kind <= TABLE_other_instant;
}

#endif
