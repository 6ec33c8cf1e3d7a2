/* The input format of rocprofv3's PID_results.json. json_process.h reads its tables of names. */
#include <math.h>

#include "replay/base/hash.h"
#include "replay/base/text.h"
#include "replay/input/rocprofv3/json_process.h"
#include "replay/model/category.h"

enum {
    PROCESSES_MAX = 256,
    NODE_TEXT_MAX = 255,
};

struct json_results {
    const char *path; /* Borrowed. */
    struct origin origin;
    char node_texts[3][NODE_TEXT_MAX + 1];
};

static struct rocprofv3_agent agent_of(struct json_process *process, const struct json_node *object,
                                       const char *key)
{
    int64_t handle = handle_of(object, key);
    const struct rocprofv3_agent *agent = id_map_find(&process->agents, handle);
    process->mapper->writer->stats->remarks[REMARK_unknown_agent] += !agent && handle > 0;
    return agent ? *agent : ROCPROFV3_NO_AGENT;
}

static uint64_t address_of(const struct json_node *row, const char *key)
{
    return json_node_get(row, key) ? (uint64_t)handle_of(row, key) : 0;
}

/* Returns the name, and counts a remark if the tables did not have it. */
static const char *known_name(struct json_process *process, const char *name)
{
    process->mapper->writer->stats->remarks[REMARK_unknown_name] += !name;
    return name;
}

/* The members that all kinds of record share. An instant has only "timestamp". */
static struct rocprofv3_record read_record(struct json_process *process,
                                           const struct json_node *row, enum rocprofv3_kind kind)
{
    const struct json_node *correlation = json_node_get(row, "correlation_id");
    int64_t time = json_node_number(row, "timestamp", 0);
    const char *category = find_text(&process->kinds, json_node_number(row, "kind", EVENT_UNKNOWN));
    g_string_truncate(process->args, 0);
    return (struct rocprofv3_record){
        .kind = kind,
        .table = process->table,
        .row = process->row,
        .start = json_node_number(row, "start_timestamp", time),
        .end = json_node_number(row, "end_timestamp", time),
        .pid = process->pid,
        .tid = json_node_number(row, "thread_id", EVENT_UNKNOWN),
        .queue_id = handle_of(row, "queue_id"),
        .stream_id = handle_of(row, "stream_id"),
        .dispatch_id = EVENT_UNKNOWN,
        .kernel_id = EVENT_UNKNOWN,
        .correlation_id =
            json_node_count(correlation ? correlation : json_node_get(row, "corr_id"), "internal"),
        .parent_id = json_node_count(correlation, "ancestor"),
        .category = category ? category : process->table,
        .name = find_text(&process->operations,
                          operation_id(json_node_number(row, "kind", EVENT_UNKNOWN),
                                       json_node_number(row, "operation", EVENT_UNKNOWN))),
        .args = process->args,
        .agent = agent_of(process, row, "agent_id"),
        .source = ROCPROFV3_NO_AGENT,
    };
}

static void add_argument(struct json_process *process, const char *name,
                         const struct json_node *value)
{
    g_string_append_printf(process->args, "%s%s=", process->args->len ? ", " : "", name);
    const struct json_node *handle =
        value && value->nodes == 2 ? json_node_get(value, "handle") : NULL;
    json_node_append(process->args, handle ? handle : value);
}

/* A call's arguments, and then any member that has no field of its own. */
static void add_args(struct json_process *process, const struct json_node *row)
{
    static const char *const with_fields[] = {"size",
                                              "kind",
                                              "operation",
                                              "correlation_id",
                                              "start_timestamp",
                                              "end_timestamp",
                                              "thread_id",
                                              "dispatch_info",
                                              "stream_id",
                                              "args",
                                              "timestamp",
                                              "corr_id",
                                              "agent_id",
                                              "queue_id",
                                              "src_agent_id",
                                              "dst_agent_id",
                                              "bytes",
                                              "src_address",
                                              "dst_address",
                                              "address",
                                              "allocation_size",
                                              NULL};
    if (!event_writer_wants_args(process->mapper->writer))
        return;
    JSON_NODE_FOR_EACH(argument, json_node_get(row, "args"))
    {
        bool is_member = argument->key_size > 0;
        add_argument(process, is_member ? argument->key : json_node_text(argument, "name"),
                     is_member ? argument : json_node_get(argument, "value"));
    }
    JSON_NODE_FOR_EACH(member, row)
    {
        if (!g_strv_contains(with_fields, member->key))
            add_argument(process, member->key, member);
    }
}

static int store_symbol(struct json_process *process, int64_t kernel_id,
                        const struct json_symbol *symbol)
{
    struct event_writer *writer = process->mapper->writer;
    if (!symbol || !event_writer_needs_symbol(writer, (int32_t)process->pid, kernel_id))
        return 0;
    struct event *event = event_writer_begin(writer, EVENT_rocm_info_kernel_symbol, 0, 0);
    event->pid = (int32_t)process->pid;
    event->kernel_id = kernel_id;
    event->code_object_id = symbol->code_object_id;
    event->sgpr_count = symbol->sgprs;
    event->arch_vgpr_count = symbol->arch_vgprs;
    event->accum_vgpr_count = symbol->accum_vgprs;
    event->private_segment_size = symbol->private_segment_size;
    event->group_segment_size = symbol->group_segment_size;
    return event_writer_store_symbol(writer, symbol->name, symbol->mangled);
}

static int read_dispatch(struct json_process *process, const struct json_node *row,
                         struct rocprofv3_record *record)
{
    const struct json_node *info = json_node_get(row, "dispatch_info");
    record->agent = agent_of(process, info, "agent_id");
    record->queue_id = handle_of(info, "queue_id");
    record->kernel_id = json_node_number(info, "kernel_id", EVENT_UNKNOWN);
    record->dispatch_id = json_node_number(info, "dispatch_id", EVENT_UNKNOWN);
    record->private_segment_size = (uint32_t)json_node_count(info, "private_segment_size");
    record->group_segment_size = (uint32_t)json_node_count(info, "group_segment_size");
    record->region_name = find_text(
        &process->renames, json_node_number(json_node_get(row, "correlation_id"), "external", 0));
    json_node_triple(json_node_get(info, "grid_size"), record->grid);
    json_node_triple(json_node_get(info, "workgroup_size"), record->workgroup);
    const struct json_symbol *symbol = id_map_find(&process->symbols, record->kernel_id);
    record->name = known_name(process, symbol ? symbol->name : NULL);
    return store_symbol(process, record->kernel_id, symbol);
}

static int take_counters(struct json_process *process, const struct json_node *row)
{
    const struct json_node *dispatch = json_node_get(row, "dispatch_data");
    struct rocprofv3_record record = read_record(process, dispatch, ROCPROFV3_COUNTER);
    record.tid = json_node_number(row, "thread_id", EVENT_UNKNOWN);
    record.stream_id = handle_of(row, "stream_id");
    int status = read_dispatch(process, dispatch, &record);
    JSON_NODE_FOR_EACH(counter, json_node_get(row, "records"))
    {
        const struct json_node *value = json_node_get(counter, "value");
        record.counter_id = handle_of(counter, "counter_id");
        record.counter_name = known_name(process, find_text(&process->counters, record.counter_id));
        record.value =
            value && value->kind == JSON_NODE_NUMBER ? g_ascii_strtod(value->text, NULL) : NAN;
        status = status < 0 ? -1 : rocprofv3_store(process->mapper, &record);
    }
    return status;
}

/* A sample of the program counter is named by its instruction. */
static int take_sample(struct json_process *process, const struct json_node *row)
{
    const struct json_node *sample = json_node_get(row, "record");
    struct rocprofv3_record record = read_record(process, sample, ROCPROFV3_SAMPLE);
    record.name =
        find_text(&process->instructions, json_node_number(row, "inst_index", EVENT_UNKNOWN));
    add_args(process, sample);
    return rocprofv3_store(process->mapper, &record);
}

static int see_list(void *context, const struct json_node *value G_GNUC_UNUSED, const char *path)
{
    struct json_process *process = context;
    const char *key = strrchr(path, '/') + 1;
    text_clean(process->table, sizeof process->table - 1, key, strlen(key));
    process->row = 0;
    return 0;
}

static int take_record(void *context, const struct json_node *row, const char *path G_GNUC_UNUSED)
{
    struct json_process *process = context;
    const char *table = process->table;
    if (process->seen != process->wanted)
        return 0;
    process->row++;
    if (json_node_get(row, "dispatch_data"))
        return take_counters(process, row);
    if (g_str_has_prefix(table, "pc_sample"))
        return take_sample(process, row);

    struct rocprofv3_record record = read_record(process, row, ROCPROFV3_CALL);
    add_args(process, row);
    if (g_str_equal(table, "kernel_dispatch")) {
        record.kind = ROCPROFV3_KERNEL;
        if (read_dispatch(process, row, &record) < 0)
            return -1;
    } else if (g_str_equal(table, "memory_copy")) {
        record.kind = ROCPROFV3_COPY;
        record.source = agent_of(process, row, "src_agent_id");
        record.agent = agent_of(process, row, "dst_agent_id");
        record.size = json_node_count(row, "bytes");
        record.source_address = address_of(row, "src_address");
        record.address = address_of(row, "dst_address");
    } else if (g_str_equal(table, "memory_allocation") || g_str_equal(table, "scratch_memory")) {
        record.kind = ROCPROFV3_ALLOCATION;
        record.size = json_node_count(row, "allocation_size");
        record.address = address_of(row, "address");
    } else {
        record.has_message = category_channel(record.category) == CHANNEL_marker;
        known_name(process, record.name);
    }
    return rocprofv3_store(process->mapper, &record);
}

/* Returns 1 if another process follows. */
static int load_process(const struct json_results *file, struct json_process *process,
                        const struct load *load, struct error *error)
{
    static const struct json_route records[] = {
        {PROCESS, json_process_see_start, true},
        {PROCESS "/buffer_records/*", see_list, true},
        {PROCESS "/callback_records/*", see_list, true},
        {PROCESS "/buffer_records/*/#", take_record, false},
        {PROCESS "/callback_records/*/#", take_record, false},
        {0},
    };
    struct read_stats *stats = process->mapper->writer->stats;
    progress_begin(load->progress, "reading", file->origin.size_bytes);
    if (json_process_read_tables(process, file->path, load->progress, error) < 0)
        return -1;
    if (process->is_other_host) {
        read_stats_fault(
            stats, "its process %u is from another host, so it and all later ones are left out",
            process->wanted);
        return 0;
    }
    process->seen = 0;
    process->mapper->has_counters = process->counters.all != NULL;
    progress_begin(load->progress, "reading", file->origin.size_bytes);
    int status =
        json_stream_file(&(struct json_request){records, process, stats, .table = process->table},
                         file->path, load->progress, error);
    return status < 0 || rocprofv3_join(process->mapper) < 0 ? -1 : status;
}

static int load_run(void *opened, const struct load *load, struct error *error)
{
    const struct json_results *file = opened;
    struct rocprofv3_mapper mapper = {.writer = event_writer_create(load, error)};
    int status = 1;
    for (unsigned wanted = 1; status > 0 && wanted <= PROCESSES_MAX; wanted++) {
        struct json_process *process = json_process_create(&mapper, wanted, &file->origin);
        status = load_process(file, process, load, error);
        json_process_destroy(process);
    }
    if (status > 0)
        status = fail(error, "it holds more than %d processes", PROCESSES_MAX);
    if (status == 0)
        status = event_writer_finish(mapper.writer, "rocprofv3 (JSON)", "");
    event_writer_destroy(mapper.writer);
    return status;
}

static int stop(void *context G_GNUC_UNUSED, const struct json_node *value G_GNUC_UNUSED,
                const char *path G_GNUC_UNUSED)
{
    return 1;
}

static bool recognises(const struct probe *probe)
{
    static const struct json_route routes[] = {{"/" TOP_KEY, stop, true}, {0}};
    return probe_is_json(probe) && json_stream_bytes(&(struct json_request){.routes = routes},
                                                     probe->head, probe->head_size) > 0;
}

static int take_origin(void *context, const struct json_node *metadata,
                       const char *path G_GNUC_UNUSED)
{
    static const char *const keys[] = {"hostname", "machine_id", "release"};
    struct json_results *file = context;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *text = json_node_text(json_node_get(metadata, "node"), keys[i]);
        text_clean(file->node_texts[i], NODE_TEXT_MAX, text, strlen(text));
    }
    uint64_t exit_ns = json_node_count(metadata, "fini_time");
    file->origin.exit_ns = exit_ns < TIME_LIMIT_NS ? exit_ns : 0;
    uint64_t start_ns = json_node_count(metadata, "init_time");
    file->origin.start_ns = start_ns < TIME_LIMIT_NS ? start_ns : 0;
    file->origin.sketch =
        hash_number(json_node_count(metadata, "pid"), json_node_count(metadata, "init_time"));
    return 1;
}

static void *open_file(const struct probe *probe, struct string_pool *pool G_GNUC_UNUSED,
                       struct error *error)
{
    static const struct json_route routes[] = {{PROCESS "/metadata", take_origin, false}, {0}};
    struct json_results *file = g_new0(struct json_results, 1);
    file->path = probe->path;
    file->origin = (struct origin){file->node_texts[0], file->node_texts[1],
                                   .kernel_release = file->node_texts[2]};
    if (probe->known_origin)
        file->origin = *probe->known_origin;
    else if (json_stream_file(&(struct json_request){routes, .context = file}, file->path, NULL,
                              error) < 0)
        g_clear_pointer(&file, g_free);
    return file;
}

static const struct origin *origin_of(const void *file, unsigned index)
{
    return index == 0 ? &((const struct json_results *)file)->origin : NULL;
}

const struct format rocprofv3_json_format = {recognises, open_file, g_free,
                                             origin_of,  load_run,  NULL};
