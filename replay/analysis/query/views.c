#include "replay/analysis/query/views.h"

/* clang-format off */

#define TYPE_OF(member) _Generic(((struct event *)0)->member, \
    uint32_t: FIELD_u32, int32_t: FIELD_s32, uint64_t: FIELD_u64, int64_t: FIELD_s64, \
    double: FIELD_real, const char *: FIELD_text)

#define OF(source, column, member) \
    {{#column, TYPE_OF(member), offsetof(struct event, member)}, FROM_##source}
#define AS(column, member) OF(EVENT, column, member)
#define OWN(member) AS(member, member)
#define MADE(source, column, type) {{#column, FIELD_##type, 0}, FROM_##source}

#define GUID OF(RUN, guid, guid)
#define NID MADE(NODE_NUMBER, nid, u32)
#define SPAN AS(start, time), MADE(END, end, u64), MADE(DURATION, duration, u64)
#define STACK AS(stack_id, correlation_id), AS(parent_stack_id, parent_id)
#define SOURCE_CODE MADE(EXTDATA, extdata, text), OWN(call_stack), OWN(line_info)
#define ORIGIN OWN(run), MADE(NODE_NAME, host, text)
#define INDEXES(source, prefix, number) \
    OF(source, prefix##_abs_index, absolute_index), OF(source, prefix##_log_index, logical_index), \
    AS(prefix##_type_index, number)
#define AGENT_COLUMNS INDEXES(AGENT, agent, agent), MADE(AGENT_TYPE, agent_type, text)
#define MACHINE \
    NID, OF(NODE, machine_id, machine_id), OF(NODE, system_name, system_name), \
    OF(NODE, hostname, hostname), OF(NODE, system_release, release), \
    OF(NODE, system_version, version)
#define COLUMNS(...) (const struct view_column[]){__VA_ARGS__, {{NULL, 0, 0}, 0}}

#define CALL(...) COLUMNS( \
    OWN(id), GUID, OWN(category), OWN(name), NID, OWN(pid), OWN(tid), __VA_ARGS__, STACK, \
    SOURCE_CODE, MADE(CHANNEL, channel, text), OWN(args), ORIGIN)

#define TAKES(function, test) static bool function(enum event_type type) { return test; }
#define HAS_LAYOUT(name) (event_classes[type].layout == LAYOUT_##name)

TAKES(is_region, HAS_LAYOUT(call_start))
TAKES(is_sample, HAS_LAYOUT(instant))
TAKES(is_region_or_sample, is_region(type) || is_sample(type))
TAKES(is_kernel, HAS_LAYOUT(kernel_start))
TAKES(is_copy, HAS_LAYOUT(copy_start))
TAKES(is_allocation, HAS_LAYOUT(allocation_start))
TAKES(is_scratch, type == EVENT_rocm_memory_scratch_memory_start)
TAKES(is_counter, HAS_LAYOUT(counter_value))
TAKES(is_run, HAS_LAYOUT(run_info))
TAKES(is_process, HAS_LAYOUT(process_info))
TAKES(is_thread, HAS_LAYOUT(thread_info))
TAKES(is_agent, HAS_LAYOUT(agent_info))
TAKES(is_code_object, HAS_LAYOUT(code_object_info))
TAKES(is_symbol, HAS_LAYOUT(kernel_symbol_info))
TAKES(is_counter_info, HAS_LAYOUT(counter_info))
TAKES(is_derived, type == EVENT_TYPE_COUNT)

#define NUMBER(column) MADE(ANALYSIS, column, s64)
#define TEXT(column) MADE(ANALYSIS, column, text)

/* The integer after "name=" in a row's `args`, or NULL. It is plain SQL, for --output's sake. */
#define ARGUMENT(row, name) \
    " CAST(substr(" row ".args, nullif(instr(', ' || " row ".args, ', " name "='), 0)" \
    " + length('" name "=')) AS INTEGER)"
#define ARGUMENT_COLUMN(row, name) ARGUMENT(row, name) " AS " name

/* What a GPU does for a graph or a HIP event is a region with no thread, and with these args. */
#define GPU_REGIONS(columns, test) \
    "SELECT r.id, r.guid, r.category, r.nid, r.pid," ARGUMENT_COLUMN("r", "tid") "," \
    " r.start, r.end, r.duration," columns "," ARGUMENT_COLUMN("r", "queue_id") "," \
    " a.absolute_index AS agent_abs_index, a.logical_index AS agent_log_index," \
    " a.type_index AS agent_type_index, a.type AS agent_type," \
    " r.stack_id, r.parent_stack_id, r.run, r.host FROM regions_and_samples r LEFT JOIN" \
    " (SELECT run, type, type_index, min(absolute_index) AS absolute_index, logical_index, name" \
    " FROM agents WHERE type = 'GPU' GROUP BY run, type_index) a" \
    " ON a.run = r.run AND a.type_index =" ARGUMENT("r", "agent") \
    " WHERE r.channel = 'region' AND " test

#define REPLAY_PASS "coalesce(" ARGUMENT("c", "replay_pass") ", 0)"

/* The columns that the two views of a kernel's counters have in common. */
#define COUNTED_KERNEL_COLUMNS \
    " k.guid, k.dispatch_id, k.kernel_id, k.stack_id," \
    " k.parent_stack_id, k.pid, k.tid, k.agent_abs_index AS agent_id, k.agent_abs_index," \
    " k.agent_log_index, k.agent_type_index, k.agent_type, k.queue_id," \
    " grid_x AS grid_size_x, grid_y AS grid_size_y, grid_z AS grid_size_z," \
    " grid_x * grid_y * grid_z AS grid_size, k.name AS kernel_name, region AS kernel_region," \
    " workgroup_x AS workgroup_size_x, workgroup_y AS workgroup_size_y," \
    " workgroup_z AS workgroup_size_z," \
    " workgroup_x * workgroup_y * workgroup_z AS workgroup_size, lds_size AS lds_block_size," \
    " scratch_size, vgpr_count, accum_vgpr_count, sgpr_count, c.name AS counter_name," \
    " i.symbol AS counter_symbol, i.description, c.counter_id,"
#define COUNTER_INFO " LEFT JOIN pmc_info i ON i.run = c.run AND i.id = c.counter_id"

/* A kernel's counter value has the kernel's start for a time, unless it was streamed. */
#define COUNTED_KERNELS(times) \
    " FROM counters c JOIN kernels k ON k.run = c.run AND k.dispatch_id = c.dispatch_id" \
    " AND k.start " times " c.timestamp AND k.pid IS c.pid" \
    " AND k.agent_type_index IS c.agent_type_index"

/* rocpd divides whole nanoseconds for the average, and so do we. */
#define RANKING(totals) \
    "SELECT name, calls AS total_calls, ns / 1000.0 AS total_duration," \
    " ns / calls / 1000.0 AS average, 100.0 * ns / sum(ns) OVER () AS percentage" \
    " FROM " totals " ORDER BY ns DESC, name"

/* The mean comes first, since a difference of two sums of squares would lose the variance. */
#define STATISTICS(name, key, rows) \
    "SELECT " name " AS name, calls, ns AS [DURATION (nsec)], squares AS [SQR (nsec)]," \
    " mean AS [AVERAGE (nsec)], 100.0 * ns / sum(ns) OVER () AS [PERCENT (INC)]," \
    " least AS [MIN (nsec)], most AS [MAX (nsec)], variance AS VARIANCE," \
    " sqrt(variance) AS STD_DEV FROM (" \
    "SELECT label, mean, count(*) AS calls, sum(duration) AS ns, min(duration) AS least," \
    " max(duration) AS most, total(1.0 * duration * duration) AS squares," \
    " total((duration - mean) * (duration - mean)) / (count(*) - 1) AS variance" \
    " FROM " rows " CROSS JOIN (SELECT " key " AS label, avg(duration) AS mean FROM " rows \
    " GROUP BY 1) ON label IS " key " GROUP BY label) ORDER BY ns DESC, label"

const struct view query_views[] = {
    {"kernels", "Kernel dispatches", is_kernel, COLUMNS(
        OWN(id), GUID, OWN(tid), OWN(category), AS(region, region_name),
        MADE(KERNEL_NAME, name, text), NID, OWN(pid), AGENT_COLUMNS,
        OF(SYMBOL, code_object_id, code_object_id), OWN(kernel_id), OWN(dispatch_id),
        OWN(stream_id), OWN(queue_id), OF(QUEUE, queue, name), OF(STREAM, stream, name), SPAN,
        AS(grid_x, grid_size_x), AS(grid_y, grid_size_y), AS(grid_z, grid_size_z),
        AS(workgroup_x, workgroup_size_x), AS(workgroup_y, workgroup_size_y),
        AS(workgroup_z, workgroup_size_z), AS(lds_size, group_segment_size),
        AS(scratch_size, private_segment_size), OF(SYMBOL, vgpr_count, arch_vgpr_count),
        OF(SYMBOL, accum_vgpr_count, accum_vgpr_count), OF(SYMBOL, sgpr_count, sgpr_count),
        OF(SYMBOL, static_lds_size, group_segment_size),
        OF(SYMBOL, static_scratch_size, private_segment_size), STACK, OWN(args), OWN(extdata),
        ORIGIN), NULL},
    {"regions", "API calls and marker ranges", is_region, CALL(SPAN), NULL},
    {"samples", "Marks, samples and calls of no length", is_sample,
        CALL(AS(timestamp, time)), NULL},
    {"sample_regions", "Samples, as regions of no length", is_sample, CALL(SPAN), NULL},
    {"regions_and_samples", "Regions and samples", is_region_or_sample, CALL(SPAN), NULL},
    {"memory_copies", "Copies", is_copy, COLUMNS(
        OWN(id), GUID, OWN(category), NID, OWN(pid), OWN(tid), SPAN, OWN(name), OWN(region_name),
        OWN(stream_id), OWN(queue_id), OF(STREAM, stream_name, name), OF(QUEUE, queue_name, name),
        OWN(size), OF(DST_AGENT, dst_device, name), INDEXES(DST_AGENT, dst_agent, dst_agent),
        OWN(dst_agent_type), OWN(dst_address), OF(SRC_AGENT, src_device, name),
        INDEXES(SRC_AGENT, src_agent, src_agent), OWN(src_agent_type), OWN(src_address), STACK,
        AS(agent_type_index, agent), OWN(args), OWN(extdata), ORIGIN), NULL},
    {"memory_allocations", "Allocations and frees, with those of scratch memory", is_allocation,
        COLUMNS(
        OWN(id), GUID, OWN(category), NID, OWN(pid), OWN(tid), SPAN, AS(type, operation),
        OWN(level), OF(AGENT, agent_name, name), AGENT_COLUMNS, OWN(address), OWN(size),
        OWN(queue_id), OF(QUEUE, queue_name, name), OWN(stream_id), OF(STREAM, stream_name, name),
        STACK, OWN(change_bytes), OWN(total_bytes), OWN(args), OWN(extdata), ORIGIN), NULL},
    {"scratch_memory", "Allocations and frees of scratch memory", is_scratch, COLUMNS(
        OWN(id), GUID, NID, OWN(pid), OWN(operation), OF(AGENT, agent_name, name), AGENT_COLUMNS,
        OWN(queue_id), OWN(tid), SPAN, OWN(size), OWN(address), STACK, OWN(category),
        OWN(change_bytes), OWN(total_bytes), OWN(args), OWN(extdata), ORIGIN), NULL},
    {"counters", "Every counter value, of kernels and of samples", is_counter, COLUMNS(
        OWN(id), GUID, NID, OWN(pid), OWN(tid), AS(timestamp, time), OWN(name), OWN(value),
        OF(COUNTER, units, units), OWN(counter_id), OWN(dispatch_id), AGENT_COLUMNS, OWN(args),
        ORIGIN), NULL},
    {"pmc_events", "The counter values of kernels", NULL, NULL,
        "SELECT c.id, c.guid, c.counter_id AS pmc_id, k.category, k.name, k.nid, k.pid,"
        " k.dispatch_id, k.start, k.end, k.duration, c.name AS counter_name,"
        " c.value AS counter_value, c.run, c.host, " REPLAY_PASS " AS replay_pass"
        COUNTED_KERNELS("=")},
    {"counters_collection", "Each counter's sum for each kernel", NULL, NULL,
        "SELECT min(c.id) AS id," COUNTED_KERNEL_COLUMNS
        " sum(c.value) / count(DISTINCT " REPLAY_PASS ") AS value,"
        " k.start, k.end, k.duration, k.category, k.nid, k.extdata, k.code_object_id, k.run, k.host"
        COUNTED_KERNELS("=") COUNTER_INFO " GROUP BY k.run, k.pid, k.id, c.name"},
    {"spm_counters", "Counter values that were streamed while a kernel ran", NULL, NULL,
        "SELECT c.id," COUNTED_KERNEL_COLUMNS ARGUMENT_COLUMN("c", "xcc") ","
        ARGUMENT_COLUMN("c", "shader_engine") "," ARGUMENT_COLUMN("c", "shader_array") ","
        ARGUMENT_COLUMN("c", "wgp") "," ARGUMENT_COLUMN("c", "instance") ", c.value, c.timestamp,"
        " k.category, k.nid, k.extdata, k.code_object_id, k.run, k.host"
        COUNTED_KERNELS("!=") COUNTER_INFO},
    {"graph_launches", "Launches of HIP graphs", NULL, NULL, GPU_REGIONS(
        " 'Graph Execution' AS name," ARGUMENT_COLUMN("r", "graph_exec_id") ","
        ARGUMENT_COLUMN("r", "kernel_dispatch_count") ", a.absolute_index AS agent_id",
        "r.name = 'graph_launch'")},
    {"hip_events", "Waits for HIP events, and their records, on a GPU", NULL, NULL, GPU_REGIONS(
        " r.name," ARGUMENT_COLUMN("r", "hip_event_handle") ","
        ARGUMENT_COLUMN("r", "source_queue_id") "," ARGUMENT_COLUMN("r", "stream_id") ","
        " a.name AS device", "r.tid IS NULL AND r.name GLOB 'HIP_EVENT*'")},
    {"top", "Time by name, of kernels, copies and regions", NULL, NULL, RANKING(
        "(SELECT name, count(*) AS calls, sum(duration) AS ns FROM"
        " (SELECT name, duration FROM regions UNION ALL SELECT name, duration FROM kernels"
        " UNION ALL SELECT name, duration FROM memory_copies) GROUP BY name)")},
    {"kernel_totals", "Calls and nanoseconds by name, of kernels", is_derived,
        COLUMNS(TEXT(name), NUMBER(calls), NUMBER(ns)), NULL},
    {"top_kernels", "Time by name, of kernels", NULL, NULL, RANKING("kernel_totals")},
    {"kernel_summary", "Statistics of kernels, by name", NULL, NULL,
        STATISTICS("label", "name", "kernels")},
    {"kernel_summary_region", "Statistics of kernels, by region", NULL, NULL,
        STATISTICS("label", "region", "kernels")},
    {"memory_copy_summary", "Statistics of copies, by name", NULL, NULL,
        STATISTICS("label", "name", "memory_copies")},
    {"memory_allocation_summary", "Statistics of allocations and frees, by type", NULL, NULL,
        STATISTICS("'MEMORY_ALLOCATION_' || label", "type", "memory_allocations")},
    {"busy", "Time of kernels and copies, for each agent of each run", NULL, NULL,
        "SELECT agent_id, type, GpuTime, WallTime, 1.0 * GpuTime / WallTime AS Busy,"
        " agent_type_index, run, host FROM ("
        "SELECT max(agent_id) AS agent_id, type, agent_type_index, run, host,"
        " sum(duration) AS GpuTime,"
        " max(max(\"end\")) OVER clock - min(min(start)) OVER clock AS WallTime FROM ("
        "SELECT agent_abs_index AS agent_id, agent_type AS type, agent_type_index, run, host,"
        " start, \"end\", duration FROM kernels UNION ALL"
        " SELECT dst_agent_abs_index,"
        " coalesce(dst_agent_type, iif(agent_type_index >= 0, 'GPU', NULL)),"
        " iif(dst_agent_type IS NULL, agent_type_index, dst_agent_type_index), run, host,"
        " start, \"end\", duration FROM memory_copies)"
        " GROUP BY run, type, agent_type_index WINDOW clock AS (PARTITION BY host))"
        " ORDER BY run, type, agent_type_index"},
    {"kernel_symbols", "Kernels that were loaded", is_symbol, COLUMNS(
        AS(id, kernel_id), GUID, NID, OWN(pid), OWN(code_object_id), OWN(kernel_name),
        OWN(display_name), OWN(group_segment_size), OWN(private_segment_size), OWN(sgpr_count),
        OWN(arch_vgpr_count), OWN(accum_vgpr_count), OWN(kernel_id), ORIGIN), NULL},
    {"code_objects", "Code objects that were loaded", is_code_object, COLUMNS(
        AS(id, code_object_id), GUID, NID, OWN(pid), OF(AGENT, agent_abs_index, absolute_index),
        OWN(uri), AS(load_base, address), AS(load_size, size), ORIGIN), NULL},
    {"pmc_info", "What each counter is", is_counter_info, COLUMNS(
        AS(id, counter_id), GUID, NID, OWN(pid), OF(AGENT, agent_abs_index, absolute_index),
        OWN(name), OWN(description), OWN(symbol), OWN(units), ORIGIN), NULL},
    {"processes", "Processes", is_process, COLUMNS(
        MACHINE, GUID, OWN(ppid), OWN(pid), OWN(command), ORIGIN), NULL},
    {"threads", "Threads", is_thread, COLUMNS(
        MACHINE, GUID, OF(PROCESS, ppid, ppid), OWN(pid), OWN(tid), OWN(name), ORIGIN), NULL},
    {"agents", "The GPUs and CPUs of each run", is_agent, COLUMNS(
        GUID, NID, OWN(pid), AS(type, agent_type), OWN(absolute_index), OWN(logical_index),
        AS(type_index, agent), OWN(name), OWN(product_name), OWN(vendor_name), ORIGIN), NULL},
    {"runs", "The runs, and the files that hold them", is_run, COLUMNS(
        ORIGIN, NID, MADE(PATH, input, text), OWN(guid), OWN(writer), OWN(schema_version)), NULL},
    {"gaps", "Times in which no kernel ran on a GPU, each with its main cause", is_derived, COLUMNS(
        TEXT(host), NUMBER(rank), NUMBER(agent), NUMBER(absolute_index), NUMBER(begin_ns),
        NUMBER(end_ns), NUMBER(idle_ns), TEXT(ended_by), TEXT(launched_by), NUMBER(pid),
        NUMBER(tid), TEXT(cause), TEXT(name), TEXT(marker), NUMBER(cause_ns)), NULL},
    {"steps", "The steps of each process on each GPU", is_derived, COLUMNS(
        TEXT(host), NUMBER(run), NUMBER(rank), NUMBER(pid), NUMBER(agent), NUMBER(number),
        NUMBER(kind), NUMBER(is_warm_up), NUMBER(begin_ns), NUMBER(end_ns), NUMBER(duration_ns),
        NUMBER(compute_ns), NUMBER(communication_ns), NUMBER(copy_ns), NUMBER(nothing_ns),
        NUMBER(kernels)), NULL},
    {"launches", "Kernels and copies, each with the call that launched it", is_derived, COLUMNS(
        TEXT(host), NUMBER(run), NUMBER(rank), NUMBER(pid), NUMBER(tid), NUMBER(stack_id),
        TEXT(launched_by), NUMBER(call_begin_ns), NUMBER(call_end_ns), TEXT(channel), NUMBER(id),
        TEXT(name), NUMBER(agent), NUMBER(begin_ns), NUMBER(end_ns), NUMBER(duration_ns),
        NUMBER(delay_ns)), NULL},
    {"collectives", "Each rank's part in each collective that was matched", is_derived, COLUMNS(
        NUMBER(number), TEXT(name), TEXT(operation), NUMBER(bytes), NUMBER(members), TEXT(host),
        NUMBER(run), NUMBER(rank), NUMBER(pid), NUMBER(agent), NUMBER(begin_ns), NUMBER(end_ns),
        NUMBER(wait_ns), NUMBER(exposed_wait_ns), NUMBER(caused_ns), NUMBER(is_last)), NULL},
    {"views", "This list", NULL, NULL, NULL},
};

/* clang-format on */

char *view_declaration(const struct view *view, const char *name, uint64_t columns)
{
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "CREATE TABLE %s (", name);
    for (unsigned i = 0; view->columns[i].field.name; i++) {
        const struct field *field = &view->columns[i].field;
        if (columns >> i & 1)
            g_string_append_printf(sql, "\"%s\" %s,", field->name,
                                   field->type == FIELD_text   ? "TEXT"
                                   : field->type == FIELD_real ? "REAL"
                                                               : "INTEGER");
    }
    sql->str[sql->len - 1] = ')';
    return g_string_free(sql, FALSE);
}
