#include "replay/input/rpd/tables.h"

#include <math.h>
#include <string.h>

enum {
    SLICE_ROWS = 1 << 16,
    /* Slices then double in span, so that scattered ids do not get one each. */
    SLICES_PER_SPAN = 256,
};

GPtrArray *rpd_columns_of(const struct probe *probe, const char *table, struct error *error)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(g_free);
    if (!probe_has_table(probe, table))
        return g_steal_pointer(&columns);
    /* table_info leaves out generated columns, so no expression of the file's is ever run. */
    g_autoptr(sqlite3_stmt) list =
        database_prepare(probe->db, error, "PRAGMA table_info(\"%w\")", table);
    if (!list)
        return NULL;
    int status;
    while ((status = sqlite3_step(list)) == SQLITE_ROW)
        g_ptr_array_add(columns, g_strdup((const char *)sqlite3_column_text(list, 1)));
    if (status == SQLITE_DONE)
        return g_steal_pointer(&columns);
    database_fail(probe->db, error);
    return NULL;
}

bool rpd_has_column(GPtrArray *columns, const char *name)
{
    for (unsigned i = 0; i < columns->len; i++) {
        if (g_ascii_strcasecmp(columns->pdata[i], name) == 0)
            return true;
    }
    return false;
}

int rpd_table_open(struct rpd_table *table, enum rpd_kind kind, const struct probe *probe,
                   struct error *error)
{
    const struct rpd_spec *spec = &rpd_specs[kind];
    g_autofree char *name = g_strconcat("rocpd_", spec->base, NULL);
    g_autoptr(GPtrArray) columns = rpd_columns_of(probe, name, error);
    if (!columns || columns->len == 0)
        return columns ? 0 : -1;
    if (salvage_measure(probe, name, &table->rowids, error) < 0)
        return -1;

    GString *list = g_string_new(table->rowids.exist ? "_rowid_" : "0");
    for (unsigned i = 0; i < spec->count; i++) {
        const char *column = spec->columns[i].name;
        bool is_id = strcmp(column, "id") == 0 || strcmp(column, "_rowid_") == 0;
        g_string_append_c(list, ',');
        if (rpd_has_column(columns, column))
            g_string_append_printf(list, "\"%s\"", column);
        else
            g_string_append(list, is_id && table->rowids.exist ? "_rowid_" : "NULL");
    }
    table->kind = kind;
    table->name = g_steal_pointer(&name);
    table->columns = g_string_free(list, FALSE);
    return 0;
}

void rpd_table_clear(struct rpd_table *table)
{
    g_free(table->columns);
    g_free(table->name);
}

/* Each process's ids start at a multiple of 2^31, so slices skip the gaps. */
unsigned long rpd_table_slice(const struct rpd_table *table, sqlite3 *db, GArray *slices)
{
    const struct rowids *rowids = &table->rowids;
    if (!table->name || rowids->last < rowids->first)
        return 0;
    g_autoptr(sqlite3_stmt) next =
        rowids->exist
            ? database_prepare(db, &(struct error){0},
                               "SELECT _rowid_ FROM %s NOT INDEXED WHERE _rowid_ >= ? LIMIT 1",
                               table->name)
            : NULL;
    struct rpd_slice slice = {table, rowids->first, rowids->last};
    unsigned long count = 0;
    for (uint64_t span = SLICE_ROWS;; slice.first = slice.last + 1) {
        int64_t rowid = rowids->last;
        if (next) {
            sqlite3_reset(next);
            sqlite3_bind_int64(next, 1, slice.first);
            if (sqlite3_step(next) == SQLITE_ROW)
                rowid = sqlite3_column_int64(next, 0);
        }
        rowid = CLAMP(rowid, slice.first, rowids->last);
        bool is_last = (uint64_t)rowids->last - (uint64_t)rowid < span;
        slice.last = is_last ? rowids->last : rowid + (int64_t)span - 1;
        g_array_append_val(slices, slice);
        if (is_last)
            return count * SLICE_ROWS + MIN((uint64_t)slice.last - (uint64_t)rowid, SLICE_ROWS) + 1;
        if (++count % SLICES_PER_SPAN == 0 && span < INT64_MAX / 2)
            span *= 2;
    }
}

/* Writers put empty text in an integer column for "none". */
static inline int64_t read_number(sqlite3_value *value, struct read_stats *stats)
{
    int type = sqlite3_value_type(value);
    if (G_LIKELY(type == SQLITE_INTEGER) ||
        (type == SQLITE_TEXT && sqlite3_value_numeric_type(value) == SQLITE_INTEGER))
        return sqlite3_value_int64(value);
    stats->remarks[REMARK_not_a_number] += type != SQLITE_NULL && sqlite3_value_bytes(value) > 0;
    return CELL_NULL;
}

static void read_row(sqlite3_stmt *query, struct rpd_row *row, struct read_stats *stats)
{
    const struct rpd_spec *spec = &rpd_specs[row->kind];
    for (unsigned i = 0; i < spec->count; i++) {
        sqlite3_value *value = sqlite3_column_value(query, (int)i + 1);
        struct cell *cell = &row->cells[i];
        if (spec->columns[i].type == CELL_N) {
            cell->number = read_number(value, stats);
        } else if (spec->columns[i].type == CELL_R) {
            int type = sqlite3_value_numeric_type(value);
            bool is_number = type == SQLITE_FLOAT || type == SQLITE_INTEGER;
            cell->real = is_number ? sqlite3_value_double(value) : NAN;
        } else {
            const char *text = (const char *)sqlite3_value_text(value);
            cell->text = text ? text : "";
            cell->size = text ? (size_t)sqlite3_value_bytes(value) : 0;
        }
    }
}

int rpd_slice_scan(const struct rpd_slice *slice, sqlite3 *db, struct read_stats *stats,
                   rpd_row_function *visit, void *context, struct error *error)
{
    const struct rpd_table *table = slice->table;
    g_autoptr(sqlite3_stmt) query =
        database_prepare(db, error, "SELECT %s FROM %s %s", table->columns, table->name,
                         table->rowids.exist ? "NOT INDEXED WHERE _rowid_ BETWEEN ?1 AND ?2" : "");
    if (!query)
        return fail(error, "cannot read its %s table", rpd_specs[table->kind].base);

    struct salvage salvage = {.query = query,
                              .rowids = &table->rowids,
                              .label = rpd_specs[table->kind].base,
                              .stats = stats,
                              .next = slice->first,
                              .last = slice->last};
    struct rpd_row row = {.kind = table->kind};
    int status;
    for (int64_t count = 1; (status = salvage_step(&salvage, error)) > 0; count++) {
        read_row(query, &row, stats);
        if (row.label.number == CELL_NULL)
            row.label.number = table->rowids.exist ? sqlite3_column_int64(query, 0) : count;
        status = visit(context, &row, error);
        if (status)
            break;
    }
    salvage_clear(&salvage);
    return status;
}

int rpd_table_scan(const struct rpd_table *table, sqlite3 *db, struct read_stats *stats,
                   rpd_row_function *visit, void *context, struct error *error)
{
    struct rpd_slice all = {table, table->rowids.first, table->rowids.last};
    return table->name ? rpd_slice_scan(&all, db, stats, visit, context, error) : 0;
}
