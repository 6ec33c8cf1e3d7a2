/*
 * The fields of every event, written once. A layout calls F(type, field), where the field is a
 * member of `struct event` and the type is one of u32, s32, u64, s64, hex, real and text.
 * The names are public: add to them, never rename.
 */
#ifndef ROCM_LTTNG_TP_FIELDS_H
#define ROCM_LTTNG_TP_FIELDS_H

/* clang-format off */

#define LAYOUTS(X) \
    X(call_start) X(call_end) X(kernel_start) X(copy_start) X(allocation_start) X(device_end) \
    X(instant) X(counter_value) X(run_info) X(node_info) X(process_info) X(thread_info) \
    X(agent_info) X(queue_info) X(stream_info) X(code_object_info) X(kernel_symbol_info) \
    X(counter_info) X(analysis_start)

#define FIELDS_OWNER(F) F(u32, run) F(s32, pid)
#define FIELDS_ROW(F) F(text, name) F(s32, pid) F(s64, tid) F(u32, run) F(u64, id)
#define FIELDS_CAUSE(F) F(text, category) F(u64, correlation_id) F(u64, parent_id)
#define FIELDS_DETAIL(F) F(text, args) F(text, extdata)
#define FIELDS_SOURCE(F) F(text, call_stack) F(text, line_info)

#define FIELDS_call_end(F) FIELDS_ROW(F) F(u32, lane)

#define FIELDS_call_start(F) \
    FIELDS_call_end(F) F(u64, duration) FIELDS_CAUSE(F) FIELDS_DETAIL(F) FIELDS_SOURCE(F)

#define FIELDS_device_end(F) FIELDS_call_end(F) F(s32, agent) F(s64, queue_id) F(s64, stream_id)

#define FIELDS_DEVICE_START(F) FIELDS_device_end(F) F(u64, duration) FIELDS_CAUSE(F)

#define FIELDS_kernel_start(F) \
    FIELDS_DEVICE_START(F) F(s64, dispatch_id) F(s64, kernel_id) \
    F(u64, grid_size_x) F(u64, grid_size_y) F(u64, grid_size_z) \
    F(u32, workgroup_size_x) F(u32, workgroup_size_y) F(u32, workgroup_size_z) \
    F(u32, private_segment_size) F(u32, group_segment_size) F(text, region_name) \
    FIELDS_DETAIL(F) F(text, short_name) F(text, collective)

#define FIELDS_copy_start(F) \
    FIELDS_DEVICE_START(F) F(u64, size) \
    F(s32, src_agent) F(text, src_agent_type) F(hex, src_address) \
    F(s32, dst_agent) F(text, dst_agent_type) F(hex, dst_address) \
    F(text, region_name) FIELDS_DETAIL(F)

#define FIELDS_allocation_start(F) \
    FIELDS_DEVICE_START(F) F(text, agent_type) F(text, operation) F(text, level) \
    F(hex, address) F(u64, size) F(s64, change_bytes) F(u64, total_bytes) FIELDS_DETAIL(F)

#define FIELDS_analysis_start(F) \
    FIELDS_device_end(F) F(u64, duration) F(text, category) F(text, args)

#define FIELDS_instant(F) FIELDS_ROW(F) FIELDS_CAUSE(F) FIELDS_DETAIL(F) FIELDS_SOURCE(F)

#define FIELDS_counter_value(F) \
    FIELDS_ROW(F) F(real, value) F(s64, counter_id) F(s32, agent) F(text, agent_type) \
    F(s64, dispatch_id) F(text, args)

#define FIELDS_run_info(F) \
    F(u32, run) F(text, guid) F(text, writer) F(text, schema_version) F(s32, rank)

#define FIELDS_node_info(F) \
    F(u32, run) F(text, hostname) F(text, machine_id) F(text, system_name) F(text, release) \
    F(text, version) F(text, hardware_name)

#define FIELDS_process_info(F) FIELDS_OWNER(F) F(s32, ppid) F(text, command)

#define FIELDS_thread_info(F) FIELDS_OWNER(F) F(s64, tid) F(text, name)

#define FIELDS_agent_info(F) \
    FIELDS_OWNER(F) F(s32, agent) F(text, agent_type) F(text, name) F(text, product_name) \
    F(text, vendor_name) F(s32, absolute_index) F(s32, logical_index)

#define FIELDS_queue_info(F) FIELDS_OWNER(F) F(s64, queue_id) F(text, name)

#define FIELDS_stream_info(F) FIELDS_OWNER(F) F(s64, stream_id) F(text, name)

#define FIELDS_code_object_info(F) \
    FIELDS_OWNER(F) F(s64, code_object_id) F(s32, agent) F(text, uri) F(hex, address) F(u64, size)

#define FIELDS_kernel_symbol_info(F) \
    FIELDS_OWNER(F) F(s64, kernel_id) F(text, name) F(u32, piece) F(u32, pieces) \
    F(text, display_name) F(text, kernel_name) F(s64, code_object_id) \
    F(u32, sgpr_count) F(u32, arch_vgpr_count) F(u32, accum_vgpr_count) \
    F(u32, private_segment_size) F(u32, group_segment_size)

#define FIELDS_counter_info(F) \
    FIELDS_OWNER(F) F(s64, counter_id) F(text, name) F(s32, agent) F(text, agent_type) \
    F(text, symbol) F(text, units) F(text, description)

/* clang-format on */

#endif
