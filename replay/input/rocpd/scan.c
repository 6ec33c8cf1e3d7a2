/*
 * Rows are not stepped through one by one. They are the arguments of an aggregate function, which
 * SQLite calls without leaving its virtual machine: the same values in about two thirds of the
 * time.
 */
#include "replay/input/rocpd/scan.h"

#include <math.h>
#include <string.h>

enum {
    /* SQLite passes a function 127 arguments at most. */
    ARGUMENTS_MAX = 127,
};

struct scanner {
    const struct scan *scan;
    struct error *error;
    bool has_failed;
    union row row;
    int known; /* The first arguments are listed columns; the rest are the "others". */
    struct {
        struct cell *cell;
        enum cell_type type;
    } targets[ROW_CELLS_MAX];
    struct cell *counted_id; /* Counts rows where there is neither an id nor a rowid. */
    struct cell *others;
    GPtrArray *other_names;
    GString *other_text;
};

static inline int64_t read_number(struct scanner *scanner, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (G_LIKELY(type == SQLITE_INTEGER))
        return sqlite3_value_int64(value);
    /* A column with no declared type may hold its integers as text. */
    if (type == SQLITE_TEXT && sqlite3_value_numeric_type(value) == SQLITE_INTEGER)
        return sqlite3_value_int64(value);
    if (type != SQLITE_NULL && sqlite3_value_bytes(value) > 0 && scanner->scan->census)
        scanner->scan->census->remarks[REMARK_not_a_number]++;
    return CELL_NULL;
}

static inline double read_real(sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_FLOAT || type == SQLITE_INTEGER ? sqlite3_value_double(value) : NAN;
}

static inline void read_text(struct cell *cell, sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    cell->text = text ? text : "";
    cell->size = text ? (size_t)sqlite3_value_bytes(value) : 0;
}

static void read_others(struct scanner *scanner, sqlite3_value **values)
{
    GString *text = g_string_truncate(scanner->other_text, 0);
    for (unsigned i = 0; i < scanner->other_names->len; i++) {
        struct cell value;
        read_text(&value, values[i]);
        if (value.size == 0)
            continue;
        g_string_append(text, text->len ? ", " : "");
        g_string_append(text, scanner->other_names->pdata[i]);
        g_string_append_c(text, '=');
        g_string_append_len(text, value.text, (gssize)value.size);
    }
    *scanner->others = (struct cell){.size = text->len, .text = text->str};
}

static void take_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    struct scanner *scanner = sqlite3_user_data(call);
    for (int i = 0; i < scanner->known; i++) {
        struct cell *cell = scanner->targets[i].cell;
        if (scanner->targets[i].type == CELL_N)
            cell->number = read_number(scanner, values[i]);
        else if (scanner->targets[i].type == CELL_T)
            read_text(cell, values[i]);
        else
            cell->real = read_real(values[i]);
    }
    if (count > scanner->known)
        read_others(scanner, values + scanner->known);
    if (scanner->counted_id)
        scanner->counted_id->number++;
    if (scanner->scan->visit(scanner->scan->context, &scanner->row, scanner->error) < 0) {
        scanner->has_failed = true;
        sqlite3_result_error(call, "stopped", -1);
    }
}

static void take_nothing(sqlite3_context *call G_GNUC_UNUSED)
{
}

static bool is_other_column(const struct table_spec *spec, const char *name)
{
    for (unsigned i = 0; i < spec->count; i++) {
        if (spec->columns[i].type != CELL_O && g_ascii_strcasecmp(spec->columns[i].name, name) == 0)
            return false;
    }
    return !g_strv_contains((const char *const[]){"guid", "nid", "extdata", "environment", NULL},
                            name);
}

/* The column that gives a listed one its values, or NULL. */
static const char *source_of(const struct table *table, const char *column)
{
    bool has_it = table_has_column(table, column);
    if (strcmp(column, "id") != 0)
        return has_it ? column : NULL;
    if (has_it && !table_kind_is_other(table->kind))
        return column;
    return table->has_rowid ? "_rowid_" : NULL;
}

/* Decides which argument fills which cell, and lists the arguments. Other cells stay NULL. */
static void plan(struct scanner *scanner, sqlite3_str *arguments)
{
    const struct table *table = scanner->scan->table;
    const struct table_spec *spec = &table_specs[table->kind];
    for (unsigned i = 0; i < spec->count; i++) {
        const struct column *column = &spec->columns[i];
        struct cell *cell = &scanner->row.cells[i];
        const char *source = source_of(table, column->name);
        cell->text = "";
        if (column->type == CELL_O) {
            scanner->others = cell;
        } else if (source) {
            sqlite3_str_appendf(arguments, ",\"%w\"", source);
            scanner->targets[scanner->known].cell = cell;
            scanner->targets[scanner->known++].type = column->type;
        } else if (strcmp(column->name, "id") == 0) {
            scanner->counted_id = cell;
        } else if (column->type == CELL_N) {
            cell->number = CELL_NULL;
        } else if (column->type == CELL_R) {
            cell->real = NAN;
        }
    }
    for (unsigned i = 0; scanner->others && i < table->columns->len; i++) {
        char *name = table->columns->pdata[i];
        if (is_other_column(spec, name) &&
            scanner->known + (int)scanner->other_names->len < ARGUMENTS_MAX) {
            sqlite3_str_appendf(arguments, ",\"%w\"", name);
            g_ptr_array_add(scanner->other_names, name);
        }
    }
}

int scan_rows(sqlite3 *db, const struct scan *scan, int64_t first, int64_t last,
              struct error *error)
{
    const struct table *table = scan->table;
    if (!table || first > last)
        return 0;
    g_autoptr(GPtrArray) other_names = g_ptr_array_new();
    g_autoptr(GString) other_text = g_string_new(NULL);
    struct scanner scanner = {
        .scan = scan, .error = error, .other_names = other_names, .other_text = other_text};
    sqlite3_str *list = sqlite3_str_new(db);
    plan(&scanner, list);
    char *arguments = sqlite3_str_finish(list);

    sqlite3_create_function(db, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, &scanner, NULL,
                            take_row, take_nothing);
    g_autoptr(sqlite3_stmt) query = database_prepare(
        db, error, "SELECT take_row(%s) FROM \"%w\" %s", arguments ? arguments + 1 : "",
        table->name, table->has_rowid ? "NOT INDEXED WHERE _rowid_ BETWEEN ? AND ?" : "");
    sqlite3_free(arguments);
    if (query) {
        sqlite3_bind_int64(query, 1, first);
        sqlite3_bind_int64(query, 2, last);
        if (sqlite3_step(query) == SQLITE_ROW)
            return 0;
        if (scanner.has_failed)
            return -1;
        database_fail(db, error);
    }
    return fail(error, "cannot read its %s table", table->base);
}

int scan_table(sqlite3 *db, const struct scan *scan, struct error *error)
{
    return scan->table ? scan_rows(db, scan, scan->table->first_row, scan->table->last_row, error)
                       : 0;
}
