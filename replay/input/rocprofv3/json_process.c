#include "replay/input/rocprofv3/json_process.h"

enum {
    /* Past this much memory for a process's tables, further names are unknown. */
    TABLES_SIZE_MAX = 64 << 20,
    TABLE_ENTRY_CHARGE = 128,
};

static const char *const table_keys[] = {"metadata", "agents", "counters", "strings",
                                         "kernel_symbols"};

struct json_process *json_process_create(struct rocprofv3_mapper *mapper, unsigned wanted,
                                         const struct origin *origin)
{
    struct json_process *process = g_new(struct json_process, 1);
    *process = (struct json_process){mapper,
                                     wanted,
                                     .origin = origin,
                                     .pid = EVENT_UNKNOWN,
                                     .texts = g_string_chunk_new(1 << 16),
                                     .args = g_string_new(NULL)};
    return process;
}

void json_process_destroy(struct json_process *process)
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

int json_process_see_start(void *context, const struct json_node *value G_GNUC_UNUSED,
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
    if (!is_skipped(process))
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
    return rocprofv3_add_message(process->mapper, json_node_count(row, "key"), text->text,
                                 text->size);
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
        .sgprs = (uint32_t)json_node_count(row, "sgpr_count"),
        .arch_vgprs = (uint32_t)json_node_count(row, "arch_vgpr_count"),
        .accum_vgprs = (uint32_t)json_node_count(row, "accum_vgpr_count"),
        .private_segment_size = (uint32_t)json_node_count(row, "private_segment_size"),
        .group_segment_size = (uint32_t)json_node_count(row, "group_segment_size"),
    };
    return 0;
}

int json_process_read_tables(struct json_process *process, const char *path,
                             struct progress *progress, struct error *error)
{
    static const struct json_route tables[] = {
        {PROCESS, json_process_see_start, true},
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
    return json_stream_file(&(struct json_request){tables, .context = process}, path, progress,
                            error);
}
