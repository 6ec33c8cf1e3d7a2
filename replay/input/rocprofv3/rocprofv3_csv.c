/*
 * The input format of rocprofv3's CSV files: one for each kind of record, which together are one
 * run. `rocpd convert` can put several runs into them, told apart by the column Guid.
 */
#include <inttypes.h>
#include <math.h>

#include "replay/base/hash.h"
#include "replay/input/file_names.h"
#include "replay/input/rocprofv3/csv_number.h"
#include "replay/input/rocprofv3/csv_rows.h"
#include "replay/input/rocprofv3/rocprofv3_record.h"

enum {
    GUIDS_MAX = 1024,
    AGENTS_MAX = 1024,
};

struct csv_run {
    char *guid; /* Owned; empty without that column. */
    int64_t pid;
    struct origin origin;
};

struct csv_set {
    GArray *parts;   /* Owned: of `struct found`, whose texts are borrowed. */
    GPtrArray *runs; /* Owned: of `struct csv_run`. */
    uint64_t size_bytes;
    bool has_calls, has_counters, has_scratch;
    struct error *error; /* Borrowed while it is being opened. */
};

struct csv_agent {
    struct rocprofv3_agent agent;
    int64_t node_id, logical_id;
};

struct csv_loader {
    const struct csv_set *set;
    const struct csv_run *run;
    struct rocprofv3_mapper mapper;
    GArray *agents;
    GString *args;
    char *table; /* Owned: the name of the file that is being read. */
};

static const char *cell_or(const struct csv_row *row, enum csv_column column, enum csv_column other)
{
    return row->cells[column] ? row->cells[column] : row->cells[other];
}

static int64_t number_in(struct csv_loader *loader, const char *cell, int64_t otherwise)
{
    int64_t number = otherwise;
    loader->mapper.writer->stats->remarks[REMARK_not_a_number] +=
        csv_parse_integer(cell, &number) > CSV_NUMBER_MISSING;
    return number;
}

static int64_t id_of(struct csv_loader *loader, const struct csv_row *row, enum csv_column column)
{
    return number_in(loader, row->cells[column], EVENT_UNKNOWN);
}

static uint64_t count_of(struct csv_loader *loader, const struct csv_row *row,
                         enum csv_column column, enum csv_column other)
{
    return (uint64_t)number_in(loader, cell_or(row, column, other), 0);
}

static int read_time(const char *cell, int64_t line, int64_t *time, struct error *error)
{
    *time = 0;
    if (csv_parse_integer(cell, time) != CSV_NUMBER_ROUNDED)
        return 0;
    error_hint(error, "use the file that rocprofv3 wrote; the lost digits cannot be recovered");
    return fail(error,
                "its timestamps have been rounded, as a spreadsheet does: line %" PRId64 " has %s",
                line, cell);
}

/* ROCm 6 writes "4", the node id. Later it is "Agent 4", the logical one by default, or "GPU 0". */
static struct rocprofv3_agent agent_of(struct csv_loader *loader, const char *cell)
{
    int64_t index;
    const char *digits = cell ? strpbrk(cell, G_CSET_DIGITS) : NULL;
    if (!digits || csv_parse_integer(digits, &index) != CSV_NUMBER_WHOLE || index > INT32_MAX)
        return ROCPROFV3_NO_AGENT;
    if (g_ascii_strncasecmp(cell, "GPU", 3) == 0 || g_ascii_strncasecmp(cell, "CPU", 3) == 0)
        return (struct rocprofv3_agent){(int32_t)index,
                                        g_ascii_toupper(*cell) == 'G' ? "GPU" : "CPU"};
    for (unsigned attempt = 0; attempt < 2; attempt++) {
        bool is_node_id = (digits == cell) == (attempt == 0);
        for (unsigned i = 0; i < loader->agents->len; i++) {
            const struct csv_agent *known = &g_array_index(loader->agents, struct csv_agent, i);
            if (index == (is_node_id ? known->node_id : known->logical_id))
                return known->agent;
        }
    }
    return (struct rocprofv3_agent){(int32_t)index, ""};
}

static bool is_of_run(const struct csv_loader *loader, const struct csv_row *row)
{
    return !row->cells[CSV_guid] || g_str_equal(row->cells[CSV_guid], loader->run->guid);
}

static const char *text_of(struct csv_loader *loader, const char *cell)
{
    return cell ? event_writer_string(loader->mapper.writer, cell) : "";
}

/* The agents are listed by node id, so their order gives their numbers within a type. */
static int take_agent(struct csv_loader *loader, const struct csv_row *row)
{
    bool is_gpu = g_ascii_strcasecmp(row->cells[CSV_agent_type], "GPU") == 0;
    struct csv_agent agent = {{0, is_gpu ? "GPU" : "CPU"},
                              id_of(loader, row, CSV_node_id),
                              id_of(loader, row, CSV_logical_node_id)};
    for (unsigned i = 0; i < loader->agents->len; i++)
        agent.agent.number += g_str_equal(
            g_array_index(loader->agents, struct csv_agent, i).agent.type, agent.agent.type);
    if (loader->agents->len < AGENTS_MAX)
        g_array_append_val(loader->agents, agent);
    if (!is_gpu)
        return 0;
    struct event *event = event_writer_begin(loader->mapper.writer, EVENT_rocm_info_agent, 0, 0);
    event->agent = agent.agent.number;
    event->agent_type = agent.agent.type;
    event->name = text_of(loader, row->cells[CSV_name]);
    event->product_name = text_of(loader, row->cells[CSV_product_name]);
    event->vendor_name = text_of(loader, row->cells[CSV_vendor_name]);
    event->absolute_index = (int32_t)agent.node_id;
    event->logical_index = (int32_t)agent.logical_id;
    event_writer_describe(loader->mapper.writer);
    return 0;
}

static int read_kernel(struct csv_loader *loader, const struct csv_row *row,
                       struct rocprofv3_record *record)
{
    struct event_writer *writer = loader->mapper.writer;
    record->name = row->cells[CSV_kernel_name] ? row->cells[CSV_kernel_name] : "";
    record->private_segment_size =
        (uint32_t)count_of(loader, row, CSV_private_segment_size, CSV_scratch_size);
    record->group_segment_size =
        (uint32_t)count_of(loader, row, CSV_group_segment_size, CSV_lds_block_size);
    /* A counter's row has only the product of the three sizes. */
    for (unsigned axis = 0; axis < 3; axis++) {
        bool is_flat = axis > 0 && !row->cells[CSV_grid_size_x] && row->cells[CSV_grid_size];
        record->grid[axis] =
            is_flat ? 1 : count_of(loader, row, CSV_grid_size_x + axis, CSV_grid_size);
        record->workgroup[axis] =
            is_flat ? 1 : count_of(loader, row, CSV_workgroup_size_x + axis, CSV_workgroup_size);
    }
    if (!event_writer_needs_symbol(writer, (int32_t)record->pid, record->kernel_id))
        return 0;
    struct event *symbol = event_writer_begin(writer, EVENT_rocm_info_kernel_symbol, 0, 0);
    symbol->pid = (int32_t)record->pid;
    symbol->kernel_id = record->kernel_id;
    symbol->sgpr_count = (uint32_t)number_in(loader, row->cells[CSV_sgpr_count], 0);
    symbol->arch_vgpr_count = (uint32_t)number_in(loader, row->cells[CSV_vgpr_count], 0);
    symbol->accum_vgpr_count = (uint32_t)number_in(loader, row->cells[CSV_accum_vgpr_count], 0);
    symbol->private_segment_size = record->private_segment_size;
    symbol->group_segment_size = record->group_segment_size;
    return event_writer_store_symbol(writer, record->name, "");
}

/* Where commas do not divide the columns, one may be the decimal sign. */
static double value_of(const struct csv_row *row)
{
    int64_t whole;
    const char *cell = row->cells[CSV_counter_value];
    char text[64];
    char *end;
    if (row->delimiter == ',' && strchr(cell, ',') &&
        csv_parse_integer(cell, &whole) == CSV_NUMBER_WHOLE)
        return (double)whole;
    g_strlcpy(text, cell, sizeof text);
    double value = g_ascii_strtod(g_strdelimit(text, ",", '.'), &end);
    return end == text || *end ? NAN : value;
}

/* The columns show what kind of record it is, whatever the file is called. */
static int read_details(struct csv_loader *loader, const struct csv_row *row,
                        struct rocprofv3_record *record)
{
    const char *const *cells = row->cells;
    if (cells[CSV_kernel_name] || g_strcmp0(cells[CSV_kind], "KERNEL_DISPATCH") == 0) {
        record->kind = cells[CSV_counter_value] ? ROCPROFV3_COUNTER : ROCPROFV3_KERNEL;
        record->counter_name = cells[CSV_counter_name];
        record->value = cells[CSV_counter_value] ? value_of(row) : 0;
        return read_kernel(loader, row, record);
    }
    if (cells[CSV_direction]) {
        record->kind = ROCPROFV3_COPY;
        record->name = cells[CSV_direction];
        record->source = agent_of(loader, cells[CSV_source_agent_id]);
        record->agent = agent_of(loader, cells[CSV_destination_agent_id]);
    } else if (cells[CSV_instruction]) {
        record->kind = ROCPROFV3_SAMPLE;
        record->category = "pc_sample";
        record->name = cells[CSV_instruction];
    } else if (cells[CSV_address] || g_strcmp0(record->category, "SCRATCH_MEMORY") == 0) {
        record->kind = ROCPROFV3_ALLOCATION;
        record->size = (uint64_t)number_in(loader, cells[CSV_allocation_size], 0);
        record->address = cells[CSV_address] ? g_ascii_strtoull(cells[CSV_address], NULL, 0) : 0;
    } else if (!record->name) {
        record->name = record->category;
    }
    return 0;
}

/* A spreadsheet's row of sums has numbers, but neither a name nor a kind such as "MEMORY_COPY". */
static bool is_total(const struct csv_row *row)
{
    static const enum csv_column names[] = {CSV_function, CSV_kernel_name, CSV_direction,
                                            CSV_operation};
    const char *kind = cell_or(row, CSV_domain, CSV_kind);
    bool lacks_name = false;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        lacks_name |= row->cells[names[i]] && !*row->cells[names[i]];
    return lacks_name && !(kind && strchr(kind, '_'));
}

static int take_row(void *context, const struct csv_row *row)
{
    struct csv_loader *loader = context;
    struct event_writer *writer = loader->mapper.writer;
    const char *const *cells = row->cells;
    /* A malformed row is of no known run, so the first run counts it. */
    if (row->is_malformed || is_total(row))
        return writer->load->index
                   ? 0
                   : event_writer_reject(writer, loader->table, REJECTED_malformed, row->line);
    if (!is_of_run(loader, row))
        return 0;
    if (cells[CSV_agent_type])
        return take_agent(loader, row);
    if (loader->set->has_scratch && cells[CSV_address] && cells[CSV_operation] &&
        strstr(cells[CSV_operation], "SCRATCH")) {
        writer->stats->remarks[REMARK_repeated_row]++;
        return 0;
    }

    struct rocprofv3_record record = {
        .kind = ROCPROFV3_CALL,
        .table = loader->table,
        .row = row->line,
        .pid = number_in(loader, cells[CSV_process_id], loader->run->pid),
        .tid = id_of(loader, row, CSV_thread_id),
        .queue_id = id_of(loader, row, CSV_queue_id),
        .stream_id = id_of(loader, row, CSV_stream_id),
        .dispatch_id = id_of(loader, row, CSV_dispatch_id),
        .kernel_id = id_of(loader, row, CSV_kernel_id),
        .counter_id = EVENT_UNKNOWN,
        .correlation_id = (uint64_t)number_in(loader, cells[CSV_correlation_id], 0),
        .category = cell_or(row, CSV_domain, CSV_kind),
        .name = cell_or(row, CSV_function, CSV_operation),
        .args = g_string_truncate(loader->args, 0),
        .agent = agent_of(loader, cells[CSV_agent_id]),
        .source = ROCPROFV3_NO_AGENT,
    };
    enum csv_column instant = cells[CSV_timestamp] ? CSV_timestamp : CSV_sample_timestamp;
    if (read_time(cell_or(row, CSV_start_timestamp, instant), row->line, &record.start,
                  writer->error) < 0 ||
        read_time(cell_or(row, CSV_end_timestamp, instant), row->line, &record.end, writer->error) <
            0 ||
        read_details(loader, row, &record) < 0)
        return -1;
    for (unsigned i = 0; event_writer_wants_args(writer) && i < row->other_count; i++) {
        g_autofree char *name = g_ascii_strdown(row->other_names[i], -1);
        g_string_append_printf(loader->args, "%s%s=%s", i ? ", " : "", name, row->other_cells[i]);
    }
    return rocprofv3_store(&loader->mapper, &record);
}

static int load_part(struct csv_loader *loader, const struct found *part, struct error *error)
{
    struct event_writer *writer = loader->mapper.writer;
    struct csv_file_info info;
    g_free(loader->table);
    loader->table = g_path_get_basename(part->path);
    int status =
        csv_rows_read(found_source(part), take_row, loader, &info, writer->load->progress, error);
    if (status < 0 && !info.is_damaged)
        return loader->set->parts->len > 1 && !error->is_fatal
                   ? fail(error, "cannot read %s", loader->table)
                   : -1;
    if (status < 0 || !info.has_header)
        read_stats_fault(writer->stats, "%s is not read%s: %s", loader->table,
                         info.has_header ? " whole" : "",
                         status < 0 ? error->causes[0] : "it has no header that rocprofv3 writes");
    *error = (struct error){0};
    return event_sink_check(writer->load->sinks[0], error);
}

static int load_run(void *opened, const struct load *load, struct error *error)
{
    const struct csv_set *set = opened;
    g_autoptr(GArray) agents = g_array_new(FALSE, FALSE, sizeof(struct csv_agent));
    g_autoptr(GString) args = g_string_new(NULL);
    struct csv_loader loader = {
        set,
        set->runs->pdata[load->index],
        {event_writer_create(load, error), set->has_calls, .has_counters = set->has_counters},
        agents,
        .args = args};
    progress_begin(load->progress, "reading", set->size_bytes);
    int status = 0;
    for (unsigned i = 0; status == 0 && i < set->parts->len; i++)
        status = load_part(&loader, &g_array_index(set->parts, struct found, i), error);
    if (status == 0)
        status = rocprofv3_join(&loader.mapper);
    if (status == 0)
        status = event_writer_finish(loader.mapper.writer, "rocprofv3 (CSV)", "");
    event_writer_destroy(loader.mapper.writer);
    g_free(loader.table);
    return status;
}

/* The files of the run, with the agents first. The caller unrefs it. */
static GArray *parts_of(const struct probe *probe)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct found));
    const struct found *file = probe->file;
    if (file && file->parts)
        return g_array_append_vals(parts, file->parts->data, file->parts->len);
    return g_array_append_vals(parts, file ? file : &(struct found){.path = (char *)probe->path},
                               1);
}

static bool recognises(const struct probe *probe)
{
    if (probe->db || (!(probe->file && probe->file->parts) && !probe_is_text(probe)))
        return false;
    g_autoptr(GArray) parts = parts_of(probe);
    struct csv_file_info info = {0};
    for (unsigned i = 0; !info.has_times && i < parts->len; i++)
        csv_rows_read(found_source(&g_array_index(parts, struct found, i)), NULL, NULL, &info, NULL,
                      &(struct error){0});
    return info.has_times;
}

static void free_run(void *run)
{
    g_free(((struct csv_run *)run)->guid);
    g_free(run);
}

static void close_set(void *opened)
{
    struct csv_set *set = opened;
    g_array_unref(set->parts);
    g_ptr_array_unref(set->runs);
    g_free(set);
}

static struct csv_run *find_run(struct csv_set *set, const char *guid)
{
    for (unsigned i = set->runs->len; i > 0; i--) {
        struct csv_run *run = set->runs->pdata[i - 1];
        if (g_str_equal(run->guid, guid))
            return run;
    }
    struct csv_run *run = g_new(struct csv_run, 1);
    *run = (struct csv_run){g_strdup(guid), EVENT_UNKNOWN, {"", "", .kernel_release = ""}};
    g_ptr_array_add(set->runs, run);
    return run;
}

/* Finds the runs and their pids. Without the column Guid, a file's first row is enough. */
static int prescan_row(void *context, const struct csv_row *row)
{
    struct csv_set *set = context;
    const char *const *cells = row->cells;
    if (row->is_malformed || is_total(row) || cells[CSV_agent_type])
        return cells[CSV_agent_type] != NULL;
    struct csv_run *run = find_run(set, cells[CSV_guid] ? cells[CSV_guid] : "");
    if (set->runs->len > GUIDS_MAX)
        return fail(set->error, "it holds more than %d runs", GUIDS_MAX);
    int64_t start;
    if (read_time(cells[CSV_start_timestamp], row->line, &start, set->error) < 0)
        return -1;
    if (run->pid == EVENT_UNKNOWN)
        csv_parse_integer(cells[CSV_process_id], &run->pid);
    if (!run->origin.sketch)
        run->origin.sketch = hash_number(0, (uint64_t)start);
    set->has_calls |= cells[CSV_function] != NULL;
    set->has_counters |= cells[CSV_counter_value] != NULL;
    set->has_scratch |= g_strcmp0(cells[CSV_kind], "SCRATCH_MEMORY") == 0;
    return !cells[CSV_guid];
}

static void *open_set(const struct probe *probe, struct string_pool *pool G_GNUC_UNUSED,
                      struct error *error)
{
    struct csv_set *set = g_new(struct csv_set, 1);
    *set =
        (struct csv_set){parts_of(probe), g_ptr_array_new_with_free_func(free_run), .error = error};
    for (unsigned i = 0; i < set->parts->len; i++) {
        const struct found *part = &g_array_index(set->parts, struct found, i);
        struct csv_file_info info;
        struct stat status;
        set->size_bytes += stat(found_source(part), &status) == 0 ? (uint64_t)status.st_size : 0;
        if (csv_rows_read(found_source(part), prescan_row, set, &info, NULL, error) < 0 &&
            !info.is_damaged) {
            if (set->parts->len > 1)
                error_add(error, "cannot read %s", part->path);
            close_set(set);
            return NULL;
        }
        *error = (struct error){0};
    }
    struct csv_run *first = set->runs->len ? set->runs->pdata[0] : find_run(set, "");
    if (first->pid == EVENT_UNKNOWN && set->runs->len == 1)
        first->pid = csv_name_pid(g_array_index(set->parts, struct found, 0).path);
    return set;
}

static const struct origin *origin_of(const void *opened, unsigned index)
{
    const GPtrArray *runs = ((const struct csv_set *)opened)->runs;
    return index < runs->len ? &((const struct csv_run *)runs->pdata[index])->origin : NULL;
}

const struct format rocprofv3_csv_format = {recognises, open_set, close_set,
                                            origin_of,  load_run, NULL};
