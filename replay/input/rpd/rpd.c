/*
 * An operation finds its call only through api_ops, and no table need have a key or an order. So a
 * load is three passes over all the workers: rows go into a sorter by operation or one by call,
 * the first sorter's rows follow their links into the second, and that one's become events.
 */
#include "replay/input/rpd/rpd.h"

#include "replay/base/hash.h"
#include "replay/base/text.h"
#include "replay/input/load_tasks.h"
#include "replay/input/row_times.h"
#include "replay/input/rpd/join.h"
#include "replay/input/rpd/links.h"
#include "replay/input/rpd/tables.h"

enum {
    RANGE_ROWS = 1 << 16,
    RANGES_PER_WORKER = 16,
    NARROW_MERGE = 24,
    VERSION_MAX = 32,
};

struct rpd {
    const char *path;         /* Borrowed. */
    struct string_pool *pool; /* Borrowed. */
    struct rpd_table tables[RPD_KIND_COUNT];
    const struct rpd_table *names_table, *args_table;
    char version[VERSION_MAX + 1];
    bool lacks_tables;
    struct origin origin;
};

struct worker {
    sqlite3 *db; /* Owned, as are the next three. */
    struct sort_writer *writer;
    struct rpd_join *join;
    struct synthetic_info *info;
    struct loading *loading;
    struct event_sink *sink;
    unsigned long rows;
};

struct loading {
    const struct rpd *rpd;
    const struct load *load;
    struct worker workers[WORKERS_MAX];
    GArray *slices;
    struct sorter *by_operation, *by_call;
    unsigned ranges;
    bool grids_count_items;
};

static bool recognises(const struct probe *probe)
{
    return probe_has_table(probe, "rocpd_api") || probe_has_table(probe, "rocpd_op");
}

static void close_file(void *file)
{
    struct rpd *rpd = file;
    for (enum rpd_kind kind = 0; kind < RPD_KIND_COUNT; kind++)
        rpd_table_clear(&rpd->tables[kind]);
    g_free(rpd);
}

static bool has_columns(const struct probe *probe, const char *table, const char *a, const char *b)
{
    g_autoptr(GPtrArray) columns = rpd_columns_of(probe, table, &(struct error){0});
    return columns && rpd_has_column(columns, a) && rpd_has_column(columns, b);
}

/* The tag cannot be trusted, but version 3 brought both its own table of arguments and domains. */
static void find_strings(struct rpd *rpd, const struct probe *probe)
{
    if (has_columns(probe, "rocpd_string", "id", "string"))
        rpd->names_table = &rpd->tables[RPD_TABLE_string];
    if (has_columns(probe, "rocpd_ustring", "id", "string"))
        rpd->args_table = &rpd->tables[RPD_TABLE_ustring];
    else if (!probe_has_table(probe, "rocpd_ustring") &&
             !has_columns(probe, "rocpd_api", "domain_id", "category_id"))
        rpd->args_table = rpd->names_table;
}

static void read_version(struct rpd *rpd, const struct probe *probe)
{
    if (!has_columns(probe, "rocpd_metadata", "tag", "value"))
        return;
    g_autoptr(sqlite3_stmt) query =
        database_prepare(probe->db, &(struct error){0},
                         "SELECT ifnull(value, '') FROM (SELECT tag, value FROM rocpd_metadata"
                         " NOT INDEXED LIMIT 1000) WHERE tag = 'schema_version'");
    const char *text = query && sqlite3_step(query) == SQLITE_ROW
                           ? (const char *)sqlite3_column_text(query, 0)
                           : NULL;
    if (text)
        text_clean(rpd->version, VERSION_MAX, text, (size_t)sqlite3_column_bytes(query, 0));
}

static int add_to_sketch(void *sketch, const struct rpd_row *row, struct error *error G_GNUC_UNUSED)
{
    *(uint64_t *)sketch = hash_number(hash_number(*(uint64_t *)sketch, (uint64_t)row->start.number),
                                      (uint64_t)row->end.number);
    return 1;
}

/* From the first row of each timed table. */
static void sketch(struct rpd *rpd, sqlite3 *db)
{
    static const enum rpd_kind timed[] = {RPD_TABLE_api, RPD_TABLE_op, RPD_TABLE_monitor};
    struct read_stats stats = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(timed); i++)
        rpd_table_scan(&rpd->tables[timed[i]], db, &stats, add_to_sketch, &rpd->origin.sketch,
                       &(struct error){0});
    read_stats_clear(&stats);
}

static void *open_file(const struct probe *probe, struct string_pool *pool, struct error *error)
{
    struct rpd *rpd = g_new0(struct rpd, 1);
    rpd->path = probe->path;
    rpd->pool = pool;
    rpd->lacks_tables = probe->lacks_tables;
    rpd->origin = (struct origin){
        .hostname = "", .machine_id = "", .kernel_release = "", .is_monotonic = true};
    for (enum rpd_kind kind = 0; kind < RPD_KIND_COUNT; kind++) {
        if (rpd_table_open(&rpd->tables[kind], kind, probe, error) < 0) {
            close_file(rpd);
            return NULL;
        }
    }
    find_strings(rpd, probe);
    read_version(rpd, probe);
    sketch(rpd, probe->db);
    return rpd;
}

static const struct origin *origin_of(const void *file, unsigned index)
{
    return index == 0 ? &((const struct rpd *)file)->origin : NULL;
}

static struct worker *worker_for(struct loading *loading, unsigned index, struct error *error)
{
    struct worker *worker = &loading->workers[index];
    worker->loading = loading;
    worker->sink = loading->load->sinks[index];
    if (!worker->db)
        worker->db = database_connect(loading->rpd->path, error);
    return worker->db ? worker : NULL;
}

static struct sort_writer *point_writer(struct worker *worker, struct sorter *sorter, uint32_t part)
{
    if (!worker->writer)
        worker->writer = sort_writer_create();
    sort_writer_begin(worker->writer, sorter, part);
    return worker->writer;
}

/* The join judges times, but only when every table has been read. */
static int check_row(struct event_sink *sink, const struct rpd_row *row, struct error *error)
{
    if ((row->kind == RPD_TABLE_api || row->kind == RPD_TABLE_op) &&
        !read_stats_is_partial(&sink->stats) &&
        !times_are_sound(row->start.number, row->end.number))
        read_stats_reject(&sink->stats, rpd_specs[row->kind].base,
                          times_flaw(row->start.number, cell_or(&row->end, 0)), rpd_row_id(row));
    return event_sink_check(sink, error);
}

static int park_row(void *context, const struct rpd_row *row, struct error *error)
{
    struct worker *worker = context;
    if (G_UNLIKELY(worker->sink->is_strict) && check_row(worker->sink, row, error) < 0)
        return -1;
    struct sort_key key = rpd_row_key(row);
    if (rpd_row_store(worker->writer, &key, row, error) < 0)
        return -1;
    return progress_step(worker->loading->load->progress, &worker->rows, error);
}

/* The tracer's rocprofiler-sdk source logs its own overhead under this name. */
static int find_sdk(void *context, const struct rpd_row *row, struct error *error)
{
    struct worker *worker = context;
    if (strcmp(row->string.string.text, "RocprofDataSource::buffer_callback") == 0)
        return 1;
    if (++worker->rows % PROGRESS_STRIDE)
        return 0;
    return progress_advance(worker->loading->load->progress, 0, error);
}

static int read_source(struct loading *loading, struct worker *worker, struct error *error)
{
    struct read_stats ignored = {0};
    int status = rpd_table_scan(&loading->rpd->tables[RPD_TABLE_string], worker->db, &ignored,
                                find_sdk, worker, error);
    read_stats_clear(&ignored);
    loading->grids_count_items = status > 0;
    return MIN(status, 0);
}

/* The first task looks at the strings; the others are the slices. */
static int park_slice(void *context, unsigned index, unsigned task, struct error *error)
{
    struct loading *loading = context;
    struct worker *worker = worker_for(loading, index, error);
    if (!worker)
        return -1;
    if (task == 0)
        return read_source(loading, worker, error);
    const struct rpd_slice *slice = &g_array_index(loading->slices, struct rpd_slice, task - 1);
    bool is_by_call = slice->table->kind > RPD_TABLE_counter;
    struct sort_writer *writer =
        point_writer(worker, is_by_call ? loading->by_call : loading->by_operation, task - 1);
    if (rpd_slice_scan(slice, worker->db, &loading->load->sinks[index]->stats, park_row, worker,
                       error) < 0)
        return -1;
    return sort_writer_flush(writer, error);
}

/* Seals a sorter and cuts it into ranges of whole groups. */
static int plan_ranges(struct loading *loading, struct sorter *sorter, struct error *error)
{
    const struct load *load = loading->load;
    if (sorter_seal(sorter, load->workers, load->progress, error) < 0)
        return -1;
    uint64_t rows = sorter_records(sorter);
    unsigned each = sorter_width(sorter) <= NARROW_MERGE ? RANGES_PER_WORKER : 1;
    loading->ranges = (unsigned)MIN(each * load->workers, (rows + RANGE_ROWS - 1) / RANGE_ROWS);
    progress_begin(load->progress, sorter == loading->by_call ? "joining" : "linking", rows);
    return 0;
}

static struct merge *open_range(struct sorter *sorter, unsigned range, unsigned ranges)
{
    struct sort_key from = sorter_quantile(sorter, range, ranges);
    struct sort_key until = sorter_quantile(sorter, range + 1, ranges);
    from.minor = until.minor = 0;
    return sorter_merge(sorter, range > 0 ? &from : NULL, range + 1 < ranges ? &until : NULL);
}

static int link_range(void *context, unsigned index, unsigned task, struct error *error)
{
    struct loading *loading = context;
    const struct load *load = loading->load;
    struct sort_writer *writer =
        point_writer(&loading->workers[index], loading->by_call, loading->slices->len + task);
    struct merge *rows = open_range(loading->by_operation, task, loading->ranges);
    int status = rpd_links_follow(rows, writer, load->sinks[index], load->progress, error);
    merge_close(rows);
    return status < 0 ? -1 : sort_writer_flush(writer, error);
}

static int join_range(void *context, unsigned index, unsigned task, struct error *error)
{
    struct loading *loading = context;
    const struct load *load = loading->load;
    struct worker *worker = worker_for(loading, index, error);
    if (!worker)
        return -1;
    if (!worker->join) {
        worker->info = synthetic_info_create();
        worker->join = rpd_join_create(&(struct rpd_join_setting){
            .db = worker->db,
            .names_table = loading->rpd->names_table,
            .args_table = loading->rpd->args_table,
            .pool = loading->rpd->pool,
            .sink = load->sinks[index],
            .info = worker->info,
            .progress = load->progress,
            .run = load->run,
            .grids_count_items = loading->grids_count_items,
        });
    }
    event_sink_begin(load->sinks[index], task);
    struct merge *rows = open_range(loading->by_call, task, loading->ranges);
    int status = rpd_join_rows(worker->join, rows, error);
    merge_close(rows);
    return status < 0 ? -1 : event_sink_end(load->sinks[index], error);
}

static int store_info(struct loading *loading, struct error *error)
{
    const struct load *load = loading->load;
    struct synthetic_info *infos[WORKERS_MAX];
    for (unsigned i = 0; i < load->workers; i++)
        infos[i] = loading->workers[i].info;
    return synthetic_info_store(infos, load, loading->ranges, "rocmProfileData",
                                loading->rpd->version, error);
}

static int run_passes(struct loading *loading, struct error *error)
{
    const struct load *load = loading->load;
    struct worker *first = worker_for(loading, 0, error);
    if (!first)
        return -1;
    struct read_stats *stats = &load->sinks[0]->stats;
    database_note_faults(first->db, stats);
    if (loading->rpd->lacks_tables)
        read_stats_fault(stats, "its list of tables is damaged, so whole tables may be lost");
    unsigned long rows = 0;
    for (enum rpd_kind kind = 0; kind < RPD_TABLE_string; kind++) {
        const struct rpd_table *table = &loading->rpd->tables[kind];
        salvage_note_ends(&table->rowids, rpd_specs[kind].base, stats);
        rows += rpd_table_slice(table, first->db, loading->slices);
    }
    progress_begin(load->progress, "reading", rows);
    if (tasks_run(load, loading->slices->len + 1, park_slice, loading, error) < 0 ||
        plan_ranges(loading, loading->by_operation, error) < 0 ||
        tasks_run(load, loading->ranges, link_range, loading, error) < 0)
        return -1;

    g_clear_pointer(&loading->by_operation, sorter_destroy);
    for (unsigned i = 0; i < load->workers; i++)
        g_clear_pointer(&loading->workers[i].writer, sort_writer_destroy);
    if (plan_ranges(loading, loading->by_call, error) < 0 ||
        tasks_run(load, loading->ranges, join_range, loading, error) < 0)
        return -1;
    return store_info(loading, error);
}

static int load_run(void *file, const struct load *load, struct error *error)
{
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(struct rpd_slice));
    struct loading loading = {.rpd = file,
                              .load = load,
                              .slices = slices,
                              .by_operation = sorter_create(load->temp_dir),
                              .by_call = sorter_create(load->temp_dir)};
    int status = run_passes(&loading, error);
    for (unsigned i = 0; i < load->workers; i++) {
        struct worker *worker = &loading.workers[i];
        rpd_join_destroy(worker->join);
        synthetic_info_destroy(worker->info);
        sort_writer_destroy(worker->writer);
        sqlite3_close(worker->db);
    }
    g_clear_pointer(&loading.by_operation, sorter_destroy);
    sorter_destroy(loading.by_call);
    return status;
}

const struct format rpd_format = {recognises, open_file, close_file, origin_of, load_run, NULL};
