/*
 * The input format of rocprofv3's PID_results.json. Its records refer to tables of names by number,
 * so a first pass reads the tables. It stops at the records, unless the keys have been reordered.
 */
#include <math.h>

#include "replay/base/hash.h"
#include "replay/base/id_map.h"
#include "replay/base/text.h"
#include "replay/input/json_stream.h"
#include "replay/input/rocprofv3/rocprofv3_record.h"
#include "replay/model/category.h"

#define TOP_KEY "rocprofiler-sdk-tool"
#define PROCESS "/" TOP_KEY "/#"

enum {
    /* Past this much memory for a process's tables, further names are unknown. */
    TABLES_SIZE_MAX = 64 << 20,
    TABLE_ENTRY_CHARGE = 128,
    PROCESSES_MAX = 256,
    NODE_TEXT_MAX = 255,
    AGENT_TYPE_CPU = 1,
    AGENT_TYPE_GPU = 2,
};

static const char *const table_keys[] = {"metadata", "agents", "counters", "strings",
                                         "kernel_symbols"};

struct json_results {
    const char *path; /* Borrowed. */
    struct origin origin;
    char node_texts[3][NODE_TEXT_MAX + 1];
};

struct json_symbol {
    const char *name, *mangled;
    int64_t code_object_id;
    uint32_t sgprs, arch_vgprs, accum_vgprs, private_segment_size, group_segment_size;
};

/* Reads one process. rocprofv3 writes one to a file, but lists can be joined. */
struct json_process {
    struct rocprofv3_mapper *mapper;
    unsigned wanted, seen; /* Positions in the list of processes, from 1. */
    unsigned tables_seen;  /* A bit for each of `table_keys`. */
    bool is_other_host;
    const struct origin *origin;
    int64_t pid;

    /* Each map's objects are `const char *`, but for the agents and the symbols. */
    struct id_map kinds, operations, counters, renames, instructions, agents, symbols;
    int64_t kind_count, instruction_count;
    int32_t agent_counts[AGENT_TYPE_GPU + 1];
    GStringChunk *texts;
    size_t tables_size;

    GString *args;
    char table[64]; /* The key of the list that is being read. */
    int64_t row;
};

static int64_t handle_of(const struct json_node *object, const char *key)
{
    const struct json_node *member = json_node_get(object, key);
    return json_node_number(member, "handle", json_node_scaled(member, 0, EVENT_UNKNOWN));
}

static uint64_t count_of(const struct json_node *object, const char *key)
{
    int64_t count = json_node_number(object, key, 0);
    return (uint64_t)MAX(count, 0);
}

static bool is_skipped(const struct json_process *process)
{
    return process->seen != process->wanted || process->tables_size > TABLES_SIZE_MAX;
}

static const char *keep(struct json_process *process, const char *text)
{
    process->tables_size += strlen(text) + TABLE_ENTRY_CHARGE;
    return g_string_chunk_insert(process->texts, text);
}

static void add_text(struct json_process *process, struct id_map *map, int64_t id, const char *text)
{
    *(const char **)id_map_add(map, id, sizeof text) = keep(process, text);
}

static const char *find_text(const struct id_map *map, int64_t id)
{
    const char *const *text = id_map_find(map, id);
    return text ? *text : NULL;
}

static int64_t operation_id(int64_t kind, int64_t operation)
{
    return (int64_t)((uint64_t)kind << 32 ^ (uint64_t)operation);
}

static int see_process(void *context, const struct json_node *value G_GNUC_UNUSED,
                       const char *path G_GNUC_UNUSED)
{
    struct json_process *process = context;
    return ++process->seen > process->wanted;
}

static int see_key(void *context, const struct json_node *value G_GNUC_UNUSED, const char *path)
{
    struct json_process *process = context;
    const char *key = strrchr(path, '/') + 1;
    if (process->seen != process->wanted)
        return 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(table_keys); i++)
        process->tables_seen |= (unsigned)g_str_equal(key, table_keys[i]) << i;
    return g_str_has_suffix(key, "_records") &&
           process->tables_seen + 1 == 1U << G_N_ELEMENTS(table_keys);
}

static int take_metadata(void *context, const struct json_node *metadata,
                         const char *path G_GNUC_UNUSED)
{
    struct json_process *process = context;
    struct event_writer *writer = process->mapper->writer;
    const struct json_node *node = json_node_get(metadata, "node");
    if (is_skipped(process))
        return 0;
    process->pid = json_node_number(metadata, "pid", EVENT_UNKNOWN);
    g_autoptr(GString) command = g_string_new(NULL);
    JSON_NODE_FOR_EACH(word, json_node_get(metadata, "command"))
    json_node_append(command->len ? g_string_append_c(command, ' ') : command, word);
    struct event *event = event_writer_begin(writer, EVENT_rocm_info_process, 0, 0);
    event->pid = (int32_t)process->pid;
    event->command = event_writer_name(writer, command->str, command->len);
    event_writer_describe(writer);
    if (!node)
        return 0;

    event = event_writer_begin(writer, EVENT_rocm_info_node, 0, 0);
    event->hostname = event_writer_string(writer, json_node_text(node, "hostname"));
    if (process->wanted > 1) {
        process->is_other_host = !g_str_equal(event->hostname, process->origin->hostname);
        return process->is_other_host;
    }
    event->machine_id = event_writer_string(writer, json_node_text(node, "machine_id"));
    event->system_name = event_writer_string(writer, json_node_text(node, "system_name"));
    event->release = event_writer_string(writer, json_node_text(node, "release"));
    event->version = event_writer_string(writer, json_node_text(node, "version"));
    event->hardware_name = event_writer_string(writer, json_node_text(node, "hardware_name"));
    return event_writer_store(writer);
}

static int take_agent(void *context, const struct json_node *row, const char *path G_GNUC_UNUSED)
{
    struct json_process *process = context;
    struct event_writer *writer = process->mapper->writer;
    int64_t type = json_node_number(row, "type", 0);
    if (is_skipped(process) || (type != AGENT_TYPE_CPU && type != AGENT_TYPE_GPU))
        return 0;
    /* Before ROCm 6.3 there is no number within the type, but the list is in that order. */
    struct rocprofv3_agent *agent =
        id_map_add(&process->agents, handle_of(row, "id"), sizeof *agent);
    agent->number =
        (int32_t)json_node_number(row, "logical_node_type_id", process->agent_counts[type]++);
    agent->type = type == AGENT_TYPE_GPU ? "GPU" : "CPU";
    process->tables_size += TABLE_ENTRY_CHARGE;
    if (type != AGENT_TYPE_GPU)
        return 0;
    struct event *event = event_writer_begin(writer, EVENT_rocm_info_agent, 0, 0);
    event->agent = agent->number;
    event->agent_type = agent->type;
    event->name = event_writer_string(writer, json_node_text(row, "name"));
    event->product_name = event_writer_string(writer, json_node_text(row, "product_name"));
    event->vendor_name = event_writer_string(writer, json_node_text(row, "vendor_name"));
    event->absolute_index = (int32_t)json_node_number(row, "node_id", EVENT_UNKNOWN);
    event->logical_index = (int32_t)json_node_number(row, "logical_node_id", EVENT_UNKNOWN);
    event_writer_describe(writer);
    return 0;
}

static int take_counter_name(void *context, const struct json_node *row,
                             const char *path G_GNUC_UNUSED)
{
    struct json_process *process = context;
    if (is_skipped(process))
        return 0;
    add_text(process, &process->counters, handle_of(row, "id"), json_node_text(row, "name"));
    return 0;
}

static int take_kind(void *context, const struct json_node *row, const char *path G_GNUC_UNUSED)
{
    struct json_process *process = context;
    if (is_skipped(process))
        return 0;
    int64_t kind = process->kind_count++;
    int64_t operation = 0;
    add_text(process, &process->kinds, kind, json_node_text(row, "kind"));
    JSON_NODE_FOR_EACH(name, json_node_get(row, "operations"))
    add_text(process, &process->operations, operation_id(kind, operation++), name->text);
    return 0;
}

static int take_message(void *context, const struct json_node *row, const char *path G_GNUC_UNUSED)
{
    struct json_process *process = context;
    const struct json_node *text = json_node_get(row, "value");
    if (process->seen != process->wanted || !text)
        return 0;
    return rocprofv3_add_message(process->mapper, count_of(row, "key"), text->text, text->size);
}

/* With --kernel-rename, the range within which a kernel was launched. */
static int take_rename(void *context, const struct json_node *row, const char *path G_GNUC_UNUSED)
{
    struct json_process *process = context;
    if (!is_skipped(process))
        add_text(process, &process->renames, json_node_number(row, "key", EVENT_UNKNOWN),
                 json_node_text(row, "value"));
    return 0;
}

static int take_instruction(void *context, const struct json_node *text,
                            const char *path G_GNUC_UNUSED)
{
    struct json_process *process = context;
    if (!is_skipped(process))
        add_text(process, &process->instructions, process->instruction_count++, text->text);
    return 0;
}

static int take_symbol(void *context, const struct json_node *row, const char *path G_GNUC_UNUSED)
{
    struct json_process *process = context;
    if (is_skipped(process))
        return 0;
    const char *mangled = keep(process, json_node_text(row, "kernel_name"));
    const char *shown = json_node_text(row, "formatted_kernel_name");
    struct json_symbol *symbol = id_map_add(
        &process->symbols, json_node_number(row, "kernel_id", EVENT_UNKNOWN), sizeof *symbol);
    *symbol = (struct json_symbol){
        .name = *shown ? keep(process, shown) : mangled,
        .mangled = mangled,
        .code_object_id = json_node_number(row, "code_object_id", EVENT_UNKNOWN),
        .sgprs = (uint32_t)count_of(row, "sgpr_count"),
        .arch_vgprs = (uint32_t)count_of(row, "arch_vgpr_count"),
        .accum_vgprs = (uint32_t)count_of(row, "accum_vgpr_count"),
        .private_segment_size = (uint32_t)count_of(row, "private_segment_size"),
        .group_segment_size = (uint32_t)count_of(row, "group_segment_size"),
    };
    return 0;
}

static struct rocprofv3_agent agent_of(struct json_process *process, const struct json_node *object,
                                       const char *key)
{
    int64_t handle = handle_of(object, key);
    const struct rocprofv3_agent *agent = id_map_find(&process->agents, handle);
    process->mapper->writer->stats->remarks[REMARK_unknown_agent] += !agent && handle > 0;
    return agent ? *agent : ROCPROFV3_NO_AGENT;
}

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
            count_of(correlation ? correlation : json_node_get(row, "corr_id"), "internal"),
        .parent_id = count_of(correlation, "ancestor"),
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
    record->private_segment_size = (uint32_t)count_of(info, "private_segment_size");
    record->group_segment_size = (uint32_t)count_of(info, "group_segment_size");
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
        record.size = count_of(row, "bytes");
        record.source_address =
            json_node_get(row, "src_address") ? (uint64_t)handle_of(row, "src_address") : 0;
        record.address =
            json_node_get(row, "dst_address") ? (uint64_t)handle_of(row, "dst_address") : 0;
    } else if (g_str_equal(table, "memory_allocation") || g_str_equal(table, "scratch_memory")) {
        record.kind = ROCPROFV3_ALLOCATION;
        record.size = count_of(row, "allocation_size");
        record.address = json_node_get(row, "address") ? (uint64_t)handle_of(row, "address") : 0;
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
    static const struct json_route tables[] = {
        {PROCESS, see_process, true},
        {PROCESS "/*", see_key, true},
        {PROCESS "/metadata", take_metadata, false},
        {PROCESS "/agents/#", take_agent, false},
        {PROCESS "/counters/#", take_counter_name, false},
        {PROCESS "/kernel_symbols/#", take_symbol, false},
        {PROCESS "/strings/buffer_records/#", take_kind, false},
        {PROCESS "/strings/marker_api/#", take_message, false},
        {PROCESS "/strings/correlation_id/external/#", take_rename, false},
        {PROCESS "/strings/pc_sample_instructions/#", take_instruction, false},
        {0},
    };
    static const struct json_route records[] = {
        {PROCESS, see_process, true},
        {PROCESS "/buffer_records/*", see_list, true},
        {PROCESS "/callback_records/*", see_list, true},
        {PROCESS "/buffer_records/*/#", take_record, false},
        {PROCESS "/callback_records/*/#", take_record, false},
        {0},
    };
    struct read_stats *stats = process->mapper->writer->stats;
    progress_begin(load->progress, "reading", file->origin.size_bytes);
    if (json_stream_file(&(struct json_request){tables, .context = process}, file->path,
                         load->progress, error) < 0)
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

static void free_process(struct json_process *process)
{
    struct id_map *maps[] = {&process->kinds,   &process->operations,   &process->counters,
                             &process->renames, &process->instructions, &process->agents,
                             &process->symbols};
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
        id_map_clear(maps[i]);
    g_string_chunk_free(process->texts);
    g_string_free(process->args, TRUE);
    g_free(process);
}

static int load_run(void *opened, const struct load *load, struct error *error)
{
    const struct json_results *file = opened;
    struct rocprofv3_mapper mapper = {.writer = event_writer_create(load, error)};
    int status = 1;
    for (unsigned wanted = 1; status > 0 && wanted <= PROCESSES_MAX; wanted++) {
        struct json_process *process = g_new(struct json_process, 1);
        *process = (struct json_process){&mapper,
                                         wanted,
                                         .origin = &file->origin,
                                         .pid = EVENT_UNKNOWN,
                                         .texts = g_string_chunk_new(1 << 16),
                                         .args = g_string_new(NULL)};
        status = load_process(file, process, load, error);
        free_process(process);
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
    uint64_t exit_ns = count_of(metadata, "fini_time");
    file->origin.exit_ns = exit_ns < TIME_LIMIT_NS ? exit_ns : 0;
    uint64_t start_ns = count_of(metadata, "init_time");
    file->origin.start_ns = start_ns < TIME_LIMIT_NS ? start_ns : 0;
    file->origin.sketch = hash_number(count_of(metadata, "pid"), count_of(metadata, "init_time"));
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
