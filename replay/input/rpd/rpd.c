/* Opens an RPD file, finds which of its tables there are, and loads its one run. */
#include "replay/input/rpd/rpd.h"

#include "replay/base/text.h"
#include "replay/input/rpd/rpd_events.h"
#include "replay/sqlite/table_cursor.h"

enum {
    VERSION_MAX = 32,
    TAGS_MAX = 1000,
};

#define TABLE_SPEC(table) DB_TABLE_SPEC(#table, RPD_##table),
const struct db_table_spec rpd_specs[RPD_KIND_COUNT] = {RPD_TABLES(TABLE_SPEC)};

struct rpd_file {
    struct db_file db;
    struct string_pool *pool;                      /* Borrowed. */
    const struct db_table *tables[RPD_KIND_COUNT]; /* NULL where missing. */
    char version[VERSION_MAX + 1];
    struct origin origin;
};

static bool recognises(const struct probe *probe)
{
    return probe_has_table(probe, "rocpd_api") || probe_has_table(probe, "rocpd_op");
}

static void close_file(void *file)
{
    db_file_clear(&((struct rpd_file *)file)->db);
    g_free(file);
}

static void read_version(struct rpd_file *rpd, sqlite3 *db)
{
    g_auto(scratch_stats) scratch = {0};
    struct db_worker worker = {db, &scratch, .error = &(struct error){0}};
    g_autoptr(table_cursor) cursor =
        table_cursor_open(&worker, rpd->tables[RPD_TABLE_metadata], DB_ALL_VALUES);
    const struct rpd_metadata *row;
    for (unsigned i = 0; i < TAGS_MAX && !*rpd->version && (row = table_cursor_next(cursor)); i++) {
        if (db_text_is(&row->tag, "schema_version"))
            text_clean(rpd->version, VERSION_MAX, row->value.text, row->value.size);
    }
}

static void *open_file(const struct probe *probe, struct string_pool *pool, struct error *error)
{
    struct rpd_file *rpd = g_new0(struct rpd_file, 1);
    db_file_init(&rpd->db, probe);
    rpd->pool = pool;
    rpd->origin = (struct origin){
        .hostname = "", .machine_id = "", .kernel_release = "", .is_monotonic = true};
    for (enum rpd_kind kind = 0; kind < RPD_KIND_COUNT; kind++) {
        g_autofree char *name = g_strconcat("rocpd_", rpd_specs[kind].name, NULL);
        if (!probe_has_table(probe, name))
            continue;
        struct db_table *table = db_table_open(&rpd->db, probe, name, rpd_specs[kind].name, error);
        if (!table || db_table_bind(table, rpd_specs, kind, probe, error) < 0) {
            close_file(rpd);
            return NULL;
        }
        rpd->tables[kind] = table;
        if (table->start >= 0)
            rpd->origin.sketch = table_hash_first_row(probe->db, table,
                                                      DB_BIT(rpd_api, start) | DB_BIT(rpd_api, end),
                                                      rpd->origin.sketch);
    }
    if (rpd->tables[RPD_TABLE_metadata])
        read_version(rpd, probe->db);
    return rpd;
}

static const struct origin *origin_of(const void *file, unsigned index)
{
    return index == 0 ? &((const struct rpd_file *)file)->origin : NULL;
}

static const struct db_table *if_has_strings(const struct db_table *table)
{
    return db_table_has(table, "id") && db_table_has(table, "string") ? table : NULL;
}

/* The tag cannot be trusted, but version 3 brought both its own table of arguments and domains. */
static const struct db_table *table_of_arguments(const struct rpd_file *rpd)
{
    const struct db_table *calls = rpd->tables[RPD_TABLE_api];
    bool is_version_3 = rpd->tables[RPD_TABLE_ustring] ||
                        (db_table_has(calls, "domain_id") && db_table_has(calls, "category_id"));
    return if_has_strings(rpd->tables[is_version_3 ? RPD_TABLE_ustring : RPD_TABLE_string]);
}

/*
 * The tracer's rocprofiler-sdk source, whose grids count work-items, logs itself under this name.
 */
static int detect_sdk_source(void *context, struct db_worker *worker, unsigned task G_GNUC_UNUSED)
{
    struct rpd_load *with = context;
    g_auto(scratch_stats) ignored = {0};
    worker->stats = &ignored;
    g_autoptr(table_cursor) cursor =
        table_cursor_open(worker, with->names, DB_BIT(rpd_string, string));
    for (const struct rpd_string *row;
         !with->grids_count_items && (row = table_cursor_next(cursor));)
        with->grids_count_items = db_text_is(&row->string, "RocprofDataSource::buffer_callback");
    worker->stats = NULL;
    return 0;
}

static int run_joins(struct rpd_file *rpd, struct rpd_load *with, struct error *error)
{
    g_autoptr(sort_join) by_operation = sort_join_create(&rpd->db, with->load, rpd_join_key);
    g_autoptr(sort_join) by_call = with->by_call =
        sort_join_create(&rpd->db, with->load, rpd_join_key);
    for (enum rpd_kind kind = 0; kind <= RPD_TABLE_monitor; kind++)
        sort_join_add(kind <= RPD_TABLE_counter ? by_operation : by_call, rpd->tables[kind],
                      DB_ALL_VALUES, RPD_KEY_VALUES(kind));
    if (sort_join_read(by_operation, NULL, error) < 0 || sort_join_read(by_call, NULL, error) < 0 ||
        sort_join_run(by_operation, &rpd_operation_handler, with, by_call, error) < 0)
        return -1;
    g_clear_pointer(&by_operation, sort_join_destroy);
    return sort_join_run(by_call, &rpd_call_handler, with, NULL, error);
}

static int load_run(void *file, const struct load *load, struct error *error)
{
    struct rpd_file *rpd = file;
    struct rpd_load with = {load, rpd->pool, if_has_strings(rpd->tables[RPD_TABLE_string]),
                            .args = table_of_arguments(rpd)};
    g_autoptr(GPtrArray) joined = g_ptr_array_new();
    for (enum rpd_kind kind = 0; kind <= RPD_TABLE_monitor; kind++) {
        if (rpd->tables[kind])
            g_ptr_array_add(joined, (void *)rpd->tables[kind]);
    }
    int status = -1;
    if (db_file_note_faults(&rpd->db, joined, load, error) == 0 &&
        db_file_run(&rpd->db, load, with.names ? 1 : 0, detect_sdk_source, &with, error) == 0 &&
        run_joins(rpd, &with, error) == 0)
        status = synthetic_info_store(with.infos, load, EVENT_SINK_TASKS_MAX - 1, "rocmProfileData",
                                      rpd->version, error);
    for (unsigned i = 0; i < load->workers; i++)
        synthetic_info_destroy(with.infos[i]);
    return status;
}

const struct format rpd_format = {recognises, open_file, close_file, origin_of, load_run, NULL};
