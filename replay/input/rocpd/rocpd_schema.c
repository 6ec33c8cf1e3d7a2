#include "replay/input/rocpd/rocpd_schema.h"

#include "replay/base/text.h"

#define PREFIX "rocpd_"

enum {
    FILE_RUNS_MAX = 4096,
    OTHER_TABLES_MAX = 64, /* In one run. */
};

#define TABLE_SPEC(table) DB_TABLE_SPEC(#table, COLUMNS_##table),
const struct db_table_spec rocpd_specs[ROCPD_KIND_COUNT] = {ROCPD_TABLES(TABLE_SPEC)};

static void run_free(void *object)
{
    struct rocpd_run *run = object;
    id_map_clear(&run->tracks);
    g_ptr_array_unref(run->all);
    g_free(run->suffix);
    g_free(run);
}

static gboolean has_suffix(const void *run, const void *suffix)
{
    return g_str_equal(((const struct rocpd_run *)run)->suffix, suffix);
}

static int compare_runs(const void *left, const void *right)
{
    return strcmp((*(struct rocpd_run *const *)left)->suffix,
                  (*(struct rocpd_run *const *)right)->suffix);
}

/* Any one of these tables shows a run, since each of them may be missing. */
static int find_runs(GPtrArray *runs, GPtrArray *names, struct error *error)
{
    static const char *const signs[] = {PREFIX "metadata", PREFIX "string", PREFIX "region",
                                        PREFIX "kernel_dispatch"};
    for (unsigned i = 0; i < names->len; i++) {
        for (size_t sign = 0; sign < G_N_ELEMENTS(signs); sign++) {
            if (!g_str_has_prefix(names->pdata[i], signs[sign]))
                continue;
            const char *suffix = (char *)names->pdata[i] + strlen(signs[sign]);
            /* rocpd_region_<word> may be a newer table, and not a run's regions. */
            bool is_guid = strspn(suffix, "_0123456789abcdef") == strlen(suffix);
            if ((*suffix && *suffix != '_') || (sign >= 2 && !is_guid) ||
                g_ptr_array_find_with_equal_func(runs, suffix, has_suffix, NULL))
                continue;
            if (runs->len == FILE_RUNS_MAX)
                return fail(error, "it holds more than %d runs", FILE_RUNS_MAX);
            struct rocpd_run *run = g_new0(struct rocpd_run, 1);
            run->suffix = g_strdup(suffix);
            run->all = g_ptr_array_new();
            g_ptr_array_add(runs, run);
        }
    }
    g_ptr_array_sort(runs, compare_runs);
    return 0;
}

/* Returns the run with the longest suffix that fits, or NULL. */
static struct rocpd_run *find_owner(const GPtrArray *runs, const char *name)
{
    struct rocpd_run *owner = NULL;
    for (unsigned i = 0; i < runs->len; i++) {
        struct rocpd_run *run = runs->pdata[i];
        if (g_str_has_suffix(name, run->suffix) &&
            (!owner || strlen(run->suffix) > strlen(owner->suffix)))
            owner = run;
    }
    return owner;
}

/* Returns ROCPD_KIND_COUNT for a table with nothing to put on a timeline. */
static enum rocpd_kind classify(const struct db_table *table)
{
    for (enum rocpd_kind kind = 0; kind < ROCPD_KIND_COUNT; kind++) {
        if (!rocpd_is_other(kind) && strcmp(table->label, rocpd_specs[kind].name) == 0)
            return kind;
    }
    if (g_str_equal(table->label, "hip_event") || g_str_equal(table->label, "graph_launch"))
        return TABLE_gpu_interval;
    if (g_str_has_prefix(table->label, "info_"))
        return ROCPD_KIND_COUNT;
    if ((db_table_has(table, "start") && db_table_has(table, "end")) ||
        (db_table_has(table, "start_id") && db_table_has(table, "end_id")))
        return TABLE_other_interval;
    return db_table_has(table, "timestamp") || db_table_has(table, "timestamp_id")
               ? TABLE_other_instant
               : ROCPD_KIND_COUNT;
}

static int add_table(struct db_file *file, struct rocpd_run *run, const struct probe *probe,
                     const char *name, struct error *error)
{
    char label[128 + 1];
    text_clean(label, 128, name + strlen(PREFIX),
               strlen(name) - strlen(PREFIX) - strlen(run->suffix));
    struct db_table *table = db_table_open(file, probe, name, label, error);
    enum rocpd_kind kind = table ? classify(table) : ROCPD_KIND_COUNT;
    if (kind == ROCPD_KIND_COUNT)
        return table ? 0 : -1;
    g_ptr_array_add(run->all, table);
    if (!rocpd_is_other(kind))
        run->tables[kind] = table;
    else if (++run->other_tables > OTHER_TABLES_MAX)
        return fail(error, "a run has more than %d timed tables of unknown kinds",
                    OTHER_TABLES_MAX);
    /* Each look-up would read the whole table. */
    if (kind == TABLE_timestamp && db_table_find(table, "id") != DB_ROWID_COLUMN)
        return fail(error, "id is not the INTEGER PRIMARY KEY of its timestamp table");
    return db_table_bind(table, rocpd_specs, kind, probe, error);
}

/* Returns where a value comes from, if the table reads it and lacks its column; or else NULL. */
static struct db_source *missing_source(struct db_table *table, const char *name)
{
    int value = db_table_value(table, name);
    return value >= 0 && table->sources[value].column == DB_NO_COLUMN ? &table->sources[value]
                                                                      : NULL;
}

/* Schema 4 keeps these values in other tables, and a row has only their keys. */
static void follow_foreign_keys(struct db_table *table, const struct rocpd_run *run)
{
    static const struct foreign_key {
        const char *value, *key;
        enum rocpd_kind target;
        const char *target_value;
    } keys[] = {
        {"start", "start_id", TABLE_timestamp, "value"},
        {"end", "end_id", TABLE_timestamp, "value"},
        {"timestamp", "timestamp_id", TABLE_timestamp, "value"},
        {"function", "pc_id", TABLE_info_pc, "function"},
        {"file", "pc_id", TABLE_info_pc, "file"},
        {"line", "pc_id", TABLE_info_pc, "line"},
        {"source_file", "source_code_id", TABLE_info_source_code, "file"},
        {"source_line", "source_code_id", TABLE_info_source_code, "line_number"},
    };
    for (const struct foreign_key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
        const struct db_table *target = run->tables[key->target];
        struct db_source *source = missing_source(table, key->value);
        if (source && db_table_find(target, "id") == DB_ROWID_COLUMN)
            *source =
                (struct db_source){db_table_find(table, key->key), target,
                                   .index = (unsigned)db_table_value(target, key->target_value)};
    }

    /* A timed row's track gives its process, thread, agent, queue and stream. */
    if (!rocpd_is_timed(table->kind) || db_table_has(table, "tid"))
        return;
    for (unsigned i = DB_INDEX(track_row, pid); i <= DB_INDEX(track_row, stream_id); i++) {
        struct db_source *source = missing_source(table, rocpd_specs[TABLE_track].columns[i].name);
        if (source)
            *source = (struct db_source){db_table_find(table, "track_id"), .map = &run->tracks, i,
                                         .keeps_dangling = i <= DB_INDEX(track_row, tid)};
    }
}

/* Returns the columns that are no use as arguments, or that events already have in other fields. */
static const char *const *ignored_columns(const struct db_table *table, const struct rocpd_run *run)
{
    /* The first three only in schema 4's allocations, and the next four only in schema 4. */
    static const char *const names[] = {"name_id",      "region_name_id", "running_total_bytes",
                                        "track_id",     "start_id",       "end_id",
                                        "timestamp_id", "guid",           "nid",
                                        "extdata",      "environment",    NULL};
    return names + (!run->tables[TABLE_timestamp]          ? 7
                    : table->kind == TABLE_memory_allocate ? 0
                                                           : 3);
}

static int64_t last_region_id(const struct db_table *regions, struct db_worker *worker)
{
    if (!regions || regions->sources[DB_INDEX(region_row, id)].column == DB_ROWID_COLUMN)
        return regions ? regions->rowids.last : 0;
    int64_t last = 0;
    g_autoptr(table_cursor) cursor = table_cursor_open(worker, regions, DB_BIT(region_row, id));
    for (const struct region_row *row; (row = table_cursor_next(cursor));)
        last = MAX(last, row->id.number);
    return last;
}

static void complete_run(const struct rocpd_run *run, struct db_worker *worker)
{
    /* Rows of "other" tables share the regions' channel, so their ids follow the last region's. */
    uint64_t next_id =
        run->other_tables ? (uint64_t)last_region_id(run->tables[TABLE_region], worker) + 1 : 0;
    for (unsigned i = 0; i < run->all->len; i++) {
        struct db_table *table = run->all->pdata[i];
        table->ignored = ignored_columns(table, run);
        follow_foreign_keys(table, run);
        if (!rocpd_is_other(table->kind))
            continue;
        table->sources[DB_INDEX(span_row, id)].column = DB_ROWID_COLUMN;
        table->id_shift = next_id - (uint64_t)table->rowids.first;
        next_id = table->id_shift + (uint64_t)table->rowids.last + 1;
    }
}

GPtrArray *rocpd_read_schema(struct db_file *file, const struct probe *probe, struct error *error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(run_free);
    if (find_runs(runs, probe->tables, error) < 0)
        return NULL;
    for (unsigned i = 0; i < probe->tables->len; i++) {
        const char *name = probe->tables->pdata[i];
        struct rocpd_run *run =
            g_str_has_prefix(name, PREFIX) ? find_owner(runs, name + strlen(PREFIX)) : NULL;
        if (run && add_table(file, run, probe, name, error) < 0)
            return NULL;
    }
    bool has_timed_table = false;
    for (unsigned i = 0; i < file->tables->len; i++)
        has_timed_table |= rocpd_is_timed(((const struct db_table *)file->tables->pdata[i])->kind);
    if (!has_timed_table) {
        error_add(error,
                  file->lacks_tables
                      ? "the database is corrupt or cut short (its list of tables is damaged)"
                      : "it is a SQLite database, but has no rocpd table of calls or kernels");
        return NULL;
    }
    g_auto(scratch_stats) scratch = {0};
    struct db_worker worker = {probe->db, &scratch, .error = error};
    for (unsigned i = 0; i < runs->len; i++)
        complete_run(runs->pdata[i], &worker);
    return worker.has_failed ? NULL : g_steal_pointer(&runs);
}

struct string_cache rocpd_categories(const struct rocpd_run *run, struct db_worker *worker,
                                     struct string_pool *pool)
{
    bool is_schema_4 = run->tables[TABLE_timestamp] || run->tables[TABLE_info_category];
    G_STATIC_ASSERT(DB_INDEX(info_category_row, name) == DB_INDEX(string_row, string));
    return (struct string_cache){worker, pool,
                                 run->tables[is_schema_4 ? TABLE_info_category : TABLE_string],
                                 .texts = DB_BIT(string_row, string)};
}

/* Schema 4 has one category for all of HIP and one for all of HSA, and a new name for OMPT's. */
enum channel rocpd_category_channel(const struct string_cache *categories,
                                    const struct db_string *category, bool *is_family)
{
    *is_family = false;
    if (!categories->table || categories->table->kind != TABLE_info_category)
        return category->channel;
    bool is_hip = g_str_equal(category->text, "hip_api");
    *is_family = is_hip || g_str_equal(category->text, "hsa_api");
    if (*is_family)
        return is_hip ? CHANNEL_hip_runtime : CHANNEL_hsa_core;
    return g_str_equal(category->text, "openmp") ? CHANNEL_ompt : category->channel;
}
