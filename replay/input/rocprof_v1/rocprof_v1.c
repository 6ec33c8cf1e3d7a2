/* Opens a results.db, finds which of its tables there are, and loads its one run. */
#include "replay/input/rocprof_v1/rocprof_v1.h"

#include "replay/input/rocprof_v1/v1_events.h"
#include "replay/sqlite/table_cursor.h"

#define TABLE_SPEC(table, COLUMNS) DB_TABLE_SPEC(#table, COLUMNS),
static const struct db_table_spec specs[V1_KIND_COUNT] = {V1_TABLES(TABLE_SPEC)};

struct v1_file {
    struct db_file db;
    struct string_pool *pool; /* Borrowed. */
    bool has_operations;
    struct origin origin;
};

/* The tables' names are common words, so a column must fit too. */
static bool recognises(const struct probe *probe)
{
    for (enum v1_kind kind = 0; probe->db && kind < V1_KIND_COUNT; kind++) {
        if (probe_has_table(probe, specs[kind].name) &&
            sqlite3_table_column_metadata(probe->db, "main", specs[kind].name,
                                          kind == V1_KERN ? "KernelName" : "BeginNs", NULL, NULL,
                                          NULL, NULL, NULL) == SQLITE_OK)
            return true;
    }
    return false;
}

static void close_file(void *file)
{
    db_file_clear(&((struct v1_file *)file)->db);
    g_free(file);
}

static void *open_file(const struct probe *probe, struct string_pool *pool, struct error *error)
{
    static const char *const not_counters[] = {"queue-index", "sig",        "obj", "fbar",
                                               "CompleteNs",  "DurationNs", NULL};
    struct v1_file *v1 = g_new0(struct v1_file, 1);
    db_file_init(&v1->db, probe);
    v1->pool = pool;
    v1->origin = (struct origin){.hostname = "", .machine_id = "", .kernel_release = ""};
    for (enum v1_kind kind = 0; kind < V1_KIND_COUNT; kind++) {
        const char *name = specs[kind].name;
        if (!probe_has_table(probe, name))
            continue;
        struct db_table *table = db_table_open(&v1->db, probe, name, name, error);
        if (!table || db_table_bind(table, specs, kind, probe, error) < 0) {
            close_file(v1);
            return NULL;
        }
        table->ignored = not_counters;
        v1->has_operations |= kind == V1_OPS && table->rowids.first <= table->rowids.last;
        v1->origin.sketch = table_hash_first_row(
            probe->db, table, 1U << table->start | 1U << table->end, v1->origin.sketch);
    }
    return v1;
}

static const struct origin *origin_of(const void *file, unsigned index)
{
    return index == 0 ? &((const struct v1_file *)file)->origin : NULL;
}

static int load_run(void *file, const struct load *load, struct error *error)
{
    struct v1_file *v1 = file;
    if (db_file_note_faults(&v1->db, v1->db.tables, load, error) < 0)
        return -1;
    g_autoptr(sort_join) join = sort_join_create(&v1->db, load, v1_join_key);
    for (unsigned i = 0; i < v1->db.tables->len; i++)
        sort_join_add(join, v1->db.tables->pdata[i], DB_ALL_VALUES,
                      ~DB_BIT(v1_kernel_row, counters));
    struct v1_load with = {load, v1->pool, .has_operations = v1->has_operations};
    int status = -1;
    if (sort_join_read(join, NULL, error) == 0 &&
        sort_join_run(join, &v1_join_handler, &with, NULL, error) == 0)
        status =
            synthetic_info_store(with.infos, load, EVENT_SINK_TASKS_MAX - 1, "rocprof", "", error);
    for (unsigned i = 0; i < load->workers; i++)
        synthetic_info_destroy(with.infos[i]);
    return status;
}

const struct format rocprof_v1_format = {.recognises = recognises,
                                         .open = open_file,
                                         .close = close_file,
                                         .origin = origin_of,
                                         .load = load_run};
