#include "replay/input/rocpd/schema.h"

#include <string.h>

#include "replay/base/text.h"
#include "replay/input/rocpd/scan.h"
#include "replay/sqlite/vfs.h"

#define PREFIX "rocpd_"

enum {
    FILE_RUNS_MAX = 4096,
    OTHER_TABLES_MAX = 64, /* In one run. */
};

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

int table_find_column(const struct table *table, const char *column)
{
    unsigned at;
    return g_ptr_array_find_with_equal_func(table->columns, column, same_name, &at) ? (int)at : -1;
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
static int find_runs(struct schema *schema, GPtrArray *names, struct error *error)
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
            if (schema->runs->len == FILE_RUNS_MAX)
                return fail(error, "it holds more than %d runs", FILE_RUNS_MAX);
            struct run_schema *run = g_new0(struct run_schema, 1);
            run->suffix = g_strdup(suffix);
            g_ptr_array_add(schema->runs, run);
        }
    }
    g_ptr_array_sort(schema->runs, compare_runs);
    return 0;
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

static bool is_real_type(const char *type)
{
    return type &&
           (sqlite3_strlike("%REAL%", type, 0) == 0 || sqlite3_strlike("%FLOA%", type, 0) == 0 ||
            sqlite3_strlike("%DOUB%", type, 0) == 0);
}

static int read_columns(struct table *table, sqlite3 *db, struct error *error)
{
    g_autoptr(sqlite3_stmt) list =
        database_prepare(db, error, "PRAGMA table_xinfo(\"%w\")", table->name);
    if (!list)
        return -1;
    int status;
    while ((status = sqlite3_step(list)) == SQLITE_ROW) {
        /* No expression of the file's is ever run. */
        if (sqlite3_column_int(list, 6)) {
            table->has_generated = true;
            continue;
        }
        if (table->columns->len < 64 && is_real_type((const char *)sqlite3_column_text(list, 2)))
            table->real_columns |= (uint64_t)1 << table->columns->len;
        g_ptr_array_add(table->columns, g_strdup((const char *)sqlite3_column_text(list, 1)));
    }
    return status == SQLITE_DONE ? 0 : database_fail(db, error);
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
    if ((table_has_column(table, "start") && table_has_column(table, "end")) ||
        (table_has_column(table, "start_id") && table_has_column(table, "end_id")))
        return TABLE_other_interval;
    return table_has_column(table, "timestamp") || table_has_column(table, "timestamp_id")
               ? TABLE_other_instant
               : TABLE_KIND_COUNT;
}

static int add_table(struct schema *schema, const struct probe *probe, const char *name,
                     struct error *error)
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
    table->index = schema->tables->len - 1;
    table->siblings = run->tables;
    table->budget = &schema->budget;
    if (read_columns(table, probe->db, error) < 0)
        return -1;
    table->kind = classify(table);
    if (table->kind == TABLE_KIND_COUNT) {
        g_ptr_array_set_size(schema->tables, (int)schema->tables->len - 1);
        return 0;
    }
    if (!table_kind_is_other(table->kind))
        run->tables[table->kind] = table;
    else if (++run->other_tables > OTHER_TABLES_MAX)
        return fail(error, "a run has more than %d timed tables of unknown kinds",
                    OTHER_TABLES_MAX);
    if (salvage_measure(probe, name, &table->rowids, error) < 0)
        return -1;
    /* Each look-up would read the whole table. */
    if (table->kind == TABLE_timestamp && !table->rowids.are_ids)
        return fail(error, "id is not the INTEGER PRIMARY KEY of its timestamp table");
    return 0;
}

static int note_id(void *last, const union row *row, struct error *error G_GNUC_UNUSED)
{
    *(int64_t *)last = MAX(*(int64_t *)last, row->region.id.number);
    return 0;
}

/* Rows of "other" tables share the regions' channel, so their ids follow the last region's. */
static int shift_other_ids(struct schema *schema, uint32_t index, sqlite3 *db, struct error *error)
{
    const struct run_schema *run = schema->runs->pdata[index];
    const struct table *regions = run->tables[TABLE_region];
    uint64_t next_id = regions ? (uint64_t)regions->rowids.last + 1 : 1;
    bool is_last_known = !regions || regions->rowids.are_ids || !table_has_column(regions, "id");

    for (unsigned i = 0; i < schema->tables->len; i++) {
        struct table *table = schema->tables->pdata[i];
        if (table->run != index || !table_kind_is_other(table->kind))
            continue;
        if (!is_last_known) {
            int64_t last = 0;
            struct scan scan = {regions, note_id, &last, .unread = ~CELL_BIT(region, id)};
            if (scan_table(db, &scan, error) < 0)
                return -1;
            next_id = (uint64_t)last + 1;
            is_last_known = true;
        }
        table->id_shift = next_id - (uint64_t)table->rowids.first;
        next_id = table->id_shift + (uint64_t)table->rowids.last + 1;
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

int schema_read(struct schema *schema, const struct probe *probe, struct error *error)
{
    const struct snapshot *snapshot = vfs_file_of(probe->db);
    GPtrArray *names = probe->tables;
    schema->runs = g_ptr_array_new_with_free_func(run_free);
    schema->tables = g_ptr_array_new_with_free_func(table_free);
    schema->size_bytes = (uint64_t)snapshot->pages * snapshot->page_size;
    schema->budget = read_budget_of(probe->db);
    schema->lacks_tables = probe->lacks_tables;

    if (find_runs(schema, names, error) < 0)
        return -1;
    for (unsigned i = 0; i < names->len; i++) {
        if (g_str_has_prefix(names->pdata[i], PREFIX) &&
            add_table(schema, probe, names->pdata[i], error) < 0)
            return -1;
    }
    if (!has_timed_table(schema) && schema->lacks_tables)
        return fail(error, "the database is corrupt or cut short (its list of tables is damaged)");
    if (!has_timed_table(schema))
        return fail(error, "it is a SQLite database, but has no rocpd table of calls or kernels");
    for (uint32_t run = 0; run < schema->runs->len; run++) {
        if (shift_other_ids(schema, run, probe->db, error) < 0)
            return -1;
    }
    return 0;
}

void schema_note_faults(const struct schema *schema, uint32_t run, struct read_stats *stats)
{
    if (schema->lacks_tables)
        read_stats_fault(stats, "its list of tables is damaged, so whole tables may be lost");
    for (unsigned i = 0; i < schema->tables->len; i++) {
        const struct table *table = schema->tables->pdata[i];
        if (table->run == run)
            salvage_note_ends(&table->rowids, table->base, stats);
    }
}

const struct table *schema_categories(const struct run_schema *run)
{
    bool is_schema_4 = run->tables[TABLE_timestamp] || run->tables[TABLE_info_category];
    return run->tables[is_schema_4 ? TABLE_info_category : TABLE_string];
}
