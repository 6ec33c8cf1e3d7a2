#include "replay/sqlite/db_file.h"

#include <inttypes.h>

#include "replay/input/load_tasks.h"
#include "replay/sqlite/btree.h"

enum {
    /* The fewest bytes that a row takes in a page, with its cell pointer. */
    ROW_SIZE_MIN = 6,
    BUDGET_LEAST_MIB = 256,
    BUDGET_TIMES_THE_FILE = 16,
};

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
    const struct vfs_file *vfs = vfs_file_of(probe->db);
    uint64_t kib = (uint64_t)vfs->pages * vfs->page_size >> 10;
    *file = (struct db_file){probe->path,
                             g_ptr_array_new_with_free_func(table_free),
                             (long)kib * BUDGET_TIMES_THE_FILE + (BUDGET_LEAST_MIB << 10),
                             (uint64_t)MAX(vfs->pages, vfs->stated_pages) * vfs->page_size /
                                 ROW_SIZE_MIN,
                             .lacks_tables = probe->lacks_tables,
                             .forces_sqlite = g_getenv("ROCM_LTTNG_FORCE_SQLITE")};
}

void db_spend_budget(struct db_worker *worker, struct db_file *file, uint64_t bytes)
{
    if (uatomic_sub_return(&file->budget_kib, (long)(bytes >> 10)) < 0 && !worker->has_failed)
        worker->has_failed =
            fail(worker->error,
                 "its rows repeat long values, beyond %d MiB and %d times the file's size",
                 BUDGET_LEAST_MIB, BUDGET_TIMES_THE_FILE);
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

/* A specification spells a hyphen as an underscore, since its names are C identifiers. */
static bool is_same_name(const char *a, const char *b)
{
    for (; *a && *b; a++, b++) {
        bool are_separators = strchr("-_", *a) && strchr("-_", *b);
        if (!are_separators && g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return false;
    }
    return *a == *b;
}

int db_table_find(const struct db_table *table, const char *column)
{
    for (int i = 0; table && i < (int)table->columns->len; i++) {
        if (is_same_name(g_array_index(table->columns, struct db_column, i).name, column))
            return i == table->rowid_column ? DB_ROWID_COLUMN : i;
    }
    return DB_NO_COLUMN;
}

int db_table_value(const struct db_table *table, const char *name)
{
    for (int i = 0; i < (int)table->spec->count; i++) {
        const struct db_column_spec *column = &table->spec->columns[i];
        if (column->type != DB_OTHERS && is_same_name(column->name, name))
            return i;
    }
    return -1;
}

static int count_rows(sqlite3 *db, const char *table, struct rowid_range *rowids,
                      struct error *error)
{
    g_autoptr(sqlite3_stmt) all =
        database_prepare(db, error, "SELECT 1 FROM \"%w\" NOT INDEXED", table);
    if (!all)
        return -1;
    const struct vfs_file *vfs = vfs_file_of(db);
    int status;
    while ((status = sqlite3_step(all)) == SQLITE_ROW) {
        /* Only pages that lead to one another can give so many. */
        if ((uint64_t)++rowids->last > (uint64_t)vfs->pages * vfs->page_size / ROW_SIZE_MIN) {
            rowids->last = 0;
            rowids->lack_start = rowids->lack_end = true;
            return 0;
        }
    }
    rowids->lack_end = status != SQLITE_DONE;
    return status == SQLITE_DONE || database_is_damage(status) ? 0 : database_fail(db, error);
}

static void find_ends(struct btree *tree, struct rowid_range *rowids)
{
    struct btree_leaf leaf = btree_find(tree, INT64_MIN);
    rowids->lack_start = leaf.is_flawed;
    if (leaf.count == 0 && leaf.last == INT64_MAX) {
        rowids->lack_end = leaf.is_flawed;
        return;
    }
    rowids->first = leaf.count ? leaf.rowids[0] : leaf.last + 1;
    leaf = btree_find(tree, INT64_MAX);
    rowids->lack_end = leaf.is_flawed;
    rowids->last = leaf.count ? leaf.rowids[leaf.count - 1] : MAX(leaf.first, INT64_MIN + 1) - 1;
}

void db_table_note_damage(const struct db_table *table, struct read_stats *stats)
{
    const struct rowid_range *rowids = &table->rowids;
    if ((rowids->lack_start || rowids->lack_end) && rowids->last < rowids->first) {
        read_stats_fault(stats, "its %s table is lost, with an unknown number of rows",
                         table->label);
        return;
    }
    if (rowids->lack_start)
        read_stats_fault(stats,
                         "its %s table is damaged: rows before %" PRId64 " cannot be counted",
                         table->label, rowids->first);
    if (rowids->lack_end)
        read_stats_fault(stats, "its %s table is damaged: rows after %" PRId64 " cannot be counted",
                         table->label, rowids->last);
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
    table->rowids.first = 1;
    if (!table->rowids.exist)
        return count_rows(probe->db, table->name, &table->rowids, error);
    struct btree *tree = btree_open(vfs_file_of(probe->db), table->rowids.root);
    find_ends(tree, &table->rowids);
    btree_close(tree);
    return 0;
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
    *worker = (struct db_worker){db,
                                 &sink->stats,
                                 error,
                                 tasks->load->progress,
                                 sink,
                                 .index = index,
                                 .count = tasks->load->workers};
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
    for (unsigned i = 0; i < tables->len; i++)
        db_table_note_damage(tables->pdata[i], stats);
    return event_sink_check(load->sinks[0], error);
}
