#include "replay/sqlite/db_file.h"

#include "replay/input/load_tasks.h"

static void table_free(void *object)
{
    struct db_table *table = object;
    for (unsigned i = 0; i < table->columns->len; i++)
        g_free(g_array_index(table->columns, struct db_column, i).name);
    g_array_unref(table->columns);
    g_free(table->label);
    g_free(table->name);
    g_free(table);
}

void db_file_init(struct db_file *file, const struct probe *probe)
{
    *file = (struct db_file){probe->path, g_ptr_array_new_with_free_func(table_free),
                             read_budget_of(vfs_file_of(probe->db)),
                             .lacks_tables = probe->lacks_tables};
}

void db_file_clear(struct db_file *file)
{
    for (unsigned i = 0; i < WORKERS_MAX; i++)
        sqlite3_close(file->workers[i].db);
    g_clear_pointer(&file->tables, g_ptr_array_unref);
}

/* Takes a row of PRAGMA table_xinfo: cid, name, type, notnull, dflt_value, pk, hidden. */
static void add_column(struct db_table *table, sqlite3_stmt *info, const char *rowid_name)
{
    const char *name = (const char *)sqlite3_column_text(info, 1);
    const char *type = (const char *)sqlite3_column_text(info, 2);
    table->rowids.exist &= sqlite3_stricmp(name, "_rowid_") != 0;
    /* Generated columns are left out, so that no expression from the file is ever run. */
    if (sqlite3_column_int(info, 6)) {
        table->has_generated = true;
        return;
    }
    if (sqlite3_column_int(info, 5) && sqlite3_stricmp(name, rowid_name) == 0)
        table->rowid_column = (int)table->columns->len;
    struct db_column column = {g_strdup(name), type && (sqlite3_strlike("%REAL%", type, 0) == 0 ||
                                                        sqlite3_strlike("%FLOA%", type, 0) == 0 ||
                                                        sqlite3_strlike("%DOUB%", type, 0) == 0)};
    g_array_append_val(table->columns, column);
    if (sqlite3_column_type(info, 4) != SQLITE_NULL)
        table->defaults_end = table->columns->len;
}

struct db_table *db_table_open(struct db_file *file, const struct probe *probe, const char *name,
                               const char *label, struct error *error)
{
    /* This statement is never run. SQLite names its column after the INTEGER PRIMARY KEY. */
    g_autoptr(sqlite3_stmt) rowid =
        database_prepare(probe->db, &(struct error){0}, "SELECT _rowid_ FROM \"%w\"", name);
    struct db_table *table = g_new(struct db_table, 1);
    *table = (struct db_table){file,
                               file->tables->len,
                               g_strdup(name),
                               g_strdup(label),
                               g_array_new(FALSE, FALSE, sizeof(struct db_column)),
                               DB_NO_COLUMN,
                               .rowids = {.exist = rowid, .root = probe_root_page(probe, name)}};
    g_ptr_array_add(file->tables, table);

    g_autoptr(sqlite3_stmt) info =
        database_prepare(probe->db, error, "PRAGMA table_xinfo(\"%w\")", name);
    if (!info)
        return NULL;
    int status;
    while ((status = sqlite3_step(info)) == SQLITE_ROW)
        add_column(table, info, rowid ? sqlite3_column_name(rowid, 0) : NULL);
    if (!table->rowids.exist)
        table->rowid_column = DB_NO_COLUMN;
    if (status == SQLITE_DONE)
        return table;
    database_fail(probe->db, error);
    return NULL;
}

int db_table_find(const struct db_table *table, const char *column)
{
    for (int i = 0; table && i < (int)table->columns->len; i++) {
        if (sqlite3_stricmp(g_array_index(table->columns, struct db_column, i).name, column) == 0)
            return i == table->rowid_column ? DB_ROWID_COLUMN : i;
    }
    return DB_NO_COLUMN;
}

int db_table_value(const struct db_table *table, const char *name)
{
    for (int i = 0; i < (int)table->spec->count; i++) {
        const struct db_column_spec *column = &table->spec->columns[i];
        if (column->type != DB_OTHERS && sqlite3_stricmp(column->name, name) == 0)
            return i;
    }
    return -1;
}

int db_table_bind(struct db_table *table, const struct db_table_spec *specs, unsigned kind,
                  const struct probe *probe, struct error *error)
{
    table->spec = &specs[kind];
    table->kind = kind;
    table->start = table->end = -1;
    for (int i = 0; i < (int)table->spec->count; i++) {
        const struct db_column_spec *column = &table->spec->columns[i];
        int found = db_table_find(table, column->name);
        bool is_id = g_str_equal(column->name, "id") || g_str_equal(column->name, "_rowid_");
        table->sources[i].column = found == DB_NO_COLUMN && is_id ? DB_ROWID_COLUMN : found;
        if (column->type == DB_START)
            table->start = table->end = i;
        if (column->type == DB_END)
            table->end = i;
    }
    return rowid_range_measure(probe->db, table->name, &table->rowids, error);
}

int db_file_connect(struct db_file *file, struct error *error)
{
    if (!file->workers[0].db)
        file->workers[0].db = database_connect(file->path, error);
    return file->workers[0].db ? 0 : -1;
}

struct db_tasks {
    struct db_file *file;
    const struct load *load;
    db_task_function *function;
    void *context;
};

static int run_task(void *context, unsigned index, unsigned task, struct error *error)
{
    const struct db_tasks *tasks = context;
    struct event_sink *sink = tasks->load->sinks[index];
    struct db_worker *worker = &tasks->file->workers[index];
    sqlite3 *db = worker->db ? worker->db : database_connect(tasks->file->path, error);
    *worker =
        (struct db_worker){db, &sink->stats, error, tasks->load->progress, sink, .index = index};
    return !db || tasks->function(tasks->context, worker, task) < 0 || worker->has_failed ? -1 : 0;
}

int db_file_run(struct db_file *file, const struct load *load, unsigned count,
                db_task_function *function, void *context, struct error *error)
{
    return tasks_run(load, count, run_task, &(struct db_tasks){file, load, function, context},
                     error);
}

int db_file_note_faults(struct db_file *file, const GPtrArray *tables, const struct load *load,
                        struct error *error)
{
    struct read_stats *stats = &load->sinks[0]->stats;
    if (db_file_connect(file, error) < 0)
        return -1;
    database_note_faults(file->workers[0].db, stats);
    if (file->lacks_tables)
        read_stats_fault(stats, "its list of tables is damaged, so whole tables may be lost");
    for (unsigned i = 0; i < tables->len; i++) {
        const struct db_table *table = tables->pdata[i];
        rowid_range_note_damage(&table->rowids, table->label, stats);
    }
    return event_sink_check(load->sinks[0], error);
}
