#include "replay/input/rocpd/schema.h"

#include <string.h>

#include "replay/base/text.h"

#define PREFIX "rocpd_"

static void table_free(void *object)
{
    struct table *table = object;
    g_ptr_array_unref(table->columns);
    g_free(table->base);
    g_free(table->name);
    g_free(table);
}

static void run_free(void *object)
{
    struct run_schema *run = object;
    g_free(run->suffix);
    g_free(run);
}

void schema_clear(struct schema *schema)
{
    g_clear_pointer(&schema->runs, g_ptr_array_unref);
    g_clear_pointer(&schema->tables, g_ptr_array_unref);
}

static gboolean same_name(const void *a, const void *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

static bool has_name(GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func(names, name, same_name, NULL);
}

bool table_has_column(const struct table *table, const char *column)
{
    return has_name(table->columns, column);
}

static bool has_run(const struct schema *schema, const char *suffix)
{
    for (unsigned i = 0; i < schema->runs->len; i++) {
        if (strcmp(((struct run_schema *)schema->runs->pdata[i])->suffix, suffix) == 0)
            return true;
    }
    return false;
}

static int compare_runs(const void *left, const void *right)
{
    return strcmp((*(struct run_schema *const *)left)->suffix,
                  (*(struct run_schema *const *)right)->suffix);
}

/* Any one of these tables shows a run, since each of them may be missing. */
static void find_runs(struct schema *schema, GPtrArray *names)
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
            if ((*suffix && *suffix != '_') || (sign >= 2 && !is_guid) || has_run(schema, suffix))
                continue;
            struct run_schema *run = g_new0(struct run_schema, 1);
            run->suffix = g_strdup(suffix);
            g_ptr_array_add(schema->runs, run);
        }
    }
    g_ptr_array_sort(schema->runs, compare_runs);
}

/* The run with the longest suffix that fits, or NULL. */
static struct run_schema *find_owner(const struct schema *schema, const char *name, uint32_t *index)
{
    struct run_schema *owner = NULL;
    for (unsigned i = 0; i < schema->runs->len; i++) {
        struct run_schema *run = schema->runs->pdata[i];
        if (g_str_has_suffix(name, run->suffix) &&
            (!owner || strlen(run->suffix) > strlen(owner->suffix))) {
            owner = run;
            *index = i;
        }
    }
    return owner;
}

static int read_columns(struct table *table, sqlite3 *db, struct error *error)
{
    /* table_info leaves out generated columns, so no expression of the file's is ever run. */
    g_autoptr(sqlite3_stmt) list =
        database_prepare(db, error, "PRAGMA table_info(\"%w\")", table->name);
    if (!list)
        return -1;
    int status;
    while ((status = sqlite3_step(list)) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(list, 1);
        g_ptr_array_add(table->columns, g_strdup(name));
        if (same_name(name, "id") && sqlite3_column_int(list, 5) == 1)
            table->is_keyed_by_id = true;
    }
    return status == SQLITE_DONE ? 0 : database_fail(db, error);
}

static int measure(struct table *table, sqlite3 *db, struct error *error)
{
    struct error no_rowid = {0};
    g_autoptr(sqlite3_stmt) extent = NULL;
    if (!table_has_column(table, "_rowid_"))
        extent = database_prepare(db, &no_rowid,
                                  "SELECT ifnull((SELECT min(_rowid_) FROM \"%w\"), 1),"
                                  " (SELECT max(_rowid_) FROM \"%w\")",
                                  table->name, table->name);
    table->has_rowid = extent != NULL;
    if (!extent)
        extent = database_prepare(db, error, "SELECT 1, count(*) FROM \"%w\"", table->name);
    if (!extent)
        return -1;
    if (sqlite3_step(extent) != SQLITE_ROW)
        return database_fail(db, error);
    table->first_row = sqlite3_column_int64(extent, 0);
    table->last_row = sqlite3_column_int64(extent, 1);
    return 0;
}

/* TABLE_KIND_COUNT for a table with nothing to put on a timeline. */
static enum table_kind classify(const struct table *table)
{
    for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
        if (!table_kind_is_other(kind) && strcmp(table->base, table_specs[kind].base) == 0)
            return kind;
    }
    if (g_str_has_prefix(table->base, "info_"))
        return TABLE_KIND_COUNT;
    if (table_has_column(table, "start") && table_has_column(table, "end"))
        return TABLE_other_interval;
    return table_has_column(table, "timestamp") ? TABLE_other_instant : TABLE_KIND_COUNT;
}

static int add_table(struct schema *schema, sqlite3 *db, const char *name, struct error *error)
{
    uint32_t index = 0;
    const char *rest = name + strlen(PREFIX);
    struct run_schema *run = find_owner(schema, rest, &index);
    if (!run)
        return 0;

    struct table *table = g_new0(struct table, 1);
    g_ptr_array_add(schema->tables, table);
    table->name = g_strdup(name);
    table->base = g_malloc(128 + 1);
    text_clean(table->base, 128, rest, strlen(rest) - strlen(run->suffix));
    table->columns = g_ptr_array_new_with_free_func(g_free);
    table->run = index;
    if (read_columns(table, db, error) < 0)
        return -1;
    table->kind = classify(table);
    if (table->kind == TABLE_KIND_COUNT) {
        g_ptr_array_set_size(schema->tables, (int)schema->tables->len - 1);
        return 0;
    }
    if (!table_kind_is_other(table->kind))
        run->tables[table->kind] = table;
    return measure(table, db, error);
}

/* Rows of "other" tables share the regions' channel, so their ids follow the last region's. */
static int shift_other_ids(struct schema *schema, uint32_t index, sqlite3 *db, struct error *error)
{
    const struct run_schema *run = schema->runs->pdata[index];
    const struct table *regions = run->tables[TABLE_region];
    uint64_t next_id = regions ? (uint64_t)regions->last_row + 1 : 1;
    bool is_last_known = !regions || !table_has_column(regions, "id");

    for (unsigned i = 0; i < schema->tables->len; i++) {
        struct table *table = schema->tables->pdata[i];
        if (table->run != index || !table_kind_is_other(table->kind))
            continue;
        if (!is_last_known) {
            g_autoptr(sqlite3_stmt) last =
                database_prepare(db, error, "SELECT max(id) FROM \"%w\"", regions->name);
            if (!last || sqlite3_step(last) != SQLITE_ROW)
                return last ? database_fail(db, error) : -1;
            next_id = (uint64_t)sqlite3_column_int64(last, 0) + 1;
            is_last_known = true;
        }
        table->id_shift = next_id - (uint64_t)table->first_row;
        next_id = table->id_shift + (uint64_t)table->last_row + 1;
    }
    return 0;
}

static bool has_timed_table(const struct schema *schema)
{
    for (unsigned i = 0; i < schema->tables->len; i++) {
        const struct table *table = schema->tables->pdata[i];
        if (table_kind_is_timed(table->kind))
            return true;
    }
    return false;
}

int schema_read(struct schema *schema, sqlite3 *db, GPtrArray *names, struct error *error)
{
    schema->runs = g_ptr_array_new_with_free_func(run_free);
    schema->tables = g_ptr_array_new_with_free_func(table_free);

    find_runs(schema, names);
    for (unsigned i = 0; i < names->len; i++) {
        if (g_str_has_prefix(names->pdata[i], PREFIX) &&
            add_table(schema, db, names->pdata[i], error) < 0)
            return -1;
    }
    if (!has_timed_table(schema))
        return fail(error, "it is a SQLite database, but has no rocpd table of calls or kernels");
    for (uint32_t run = 0; run < schema->runs->len; run++) {
        if (shift_other_ids(schema, run, db, error) < 0)
            return -1;
    }
    return 0;
}
