#include "replay/cli/query_rows.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "replay/base/print.h"
#include "replay/base/text.h"
#include "replay/render/cell.h"
#include "replay/render/json_text.h"

enum {
    /* The columns are as wide as this much of the result needs. */
    SAMPLE_ROWS = 1000,
    SAMPLE_BYTES = 4 << 20,
    GUTTER = 2,
    TEXT_WIDTH_MIN = 24,
};

struct result {
    struct scratch *scratch;
    sqlite3_stmt *statement;
    int columns;
    GString *room; /* Owned: for the value in hand. */
};

static int next_row(struct result *result, struct error *error)
{
    if (ferror(stdout))
        return fail_errno(error, "cannot write to standard output");
    return scratch_step(result->scratch, error);
}

static bool is_number(const struct result *result, int column)
{
    int type = sqlite3_column_type(result->statement, column);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static const char *cleaned(struct result *result, const char *raw, size_t size)
{
    size_t limit = 4 * size + 32;
    text_clean(g_string_set_size(result->room, limit)->str, limit, raw, size);
    return result->room->str;
}

/* Exact, as valid UTF-8 that lasts until the next call. NULL for no value. */
static const char *value_of(struct result *result, int column)
{
    sqlite3_stmt *statement = result->statement;
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        return NULL;
    case SQLITE_INTEGER:
        return (const char *)sqlite3_column_text(statement, column);
    case SQLITE_FLOAT:
        return g_string_assign(result->room,
                               label_exact(sqlite3_column_double(statement, column)).text)
            ->str;
    case SQLITE_BLOB: {
        const unsigned char *bytes = sqlite3_column_blob(statement, column);
        g_string_truncate(result->room, 0);
        for (int i = 0; i < sqlite3_column_bytes(statement, column); i++)
            g_string_append_printf(result->room, "%02X", bytes[i]);
        return result->room->str;
    }
    default: {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        return cleaned(result, text, (size_t)sqlite3_column_bytes(statement, column));
    }
    }
}

static const char *name_of(struct result *result, int column)
{
    const char *name = sqlite3_column_name(result->statement, column);
    return cleaned(result, name, strlen(name));
}

static int print_csv(struct result *result, struct error *error)
{
    int status = next_row(result, error);
    for (int i = 0; status >= 0 && i < result->columns; i++) {
        cell_print_csv(name_of(result, i));
        fputs(i + 1 < result->columns ? "," : CSV_LINE_END, stdout);
    }
    for (; status > 0; status = next_row(result, error)) {
        for (int i = 0; i < result->columns; i++) {
            bool is_bare = is_number(result, i);
            const char *value = value_of(result, i);
            if (is_bare)
                fputs_unlocked(value, stdout);
            else if (value)
                cell_print_csv(value);
            fputs_unlocked(i + 1 < result->columns ? "," : CSV_LINE_END, stdout);
        }
    }
    return status;
}

static const char *quoted(GString *room, const char *text)
{
    *json_text_put(g_string_set_size(room, JSON_TEXT_ROOM(strlen(text)))->str, text) = '\0';
    return room->str;
}

/* In quotes. A name that is taken gets ":1", ":2" and so on. */
static GPtrArray *keys_of(struct result *result, GString *room)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < result->columns; i++) {
        const char *name = name_of(result, i);
        const char *key = quoted(room, name);
        for (unsigned n = 1; g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL); n++) {
            g_autofree char *other = g_strdup_printf("%s:%u", name, n);
            key = quoted(room, other);
        }
        g_ptr_array_add(keys, g_strdup(key));
    }
    return keys;
}

static const char *json_of(struct result *result, int column, GString *room)
{
    if (sqlite3_column_type(result->statement, column) == SQLITE_FLOAT &&
        !isfinite(sqlite3_column_double(result->statement, column)))
        return "null";
    bool is_bare = is_number(result, column);
    const char *value = value_of(result, column);
    return !value ? "null" : is_bare ? value : quoted(room, value);
}

static int print_json(struct result *result, struct error *error)
{
    g_autoptr(GString) room = g_string_new(NULL);
    g_autoptr(GPtrArray) keys = keys_of(result, room);
    fputs("{\n  \"columns\": [", stdout);
    for (unsigned i = 0; i < keys->len; i++)
        printf("%s%s", i ? ", " : "", (char *)keys->pdata[i]);
    fputs("],\n  \"rows\": [", stdout);
    int status;
    for (bool is_first = true; (status = next_row(result, error)) > 0; is_first = false) {
        for (int i = 0; i < result->columns; i++) {
            fputs_unlocked(i ? ", " : is_first ? "\n    {" : ",\n    {", stdout);
            fputs_unlocked(keys->pdata[i], stdout);
            fputs_unlocked(": ", stdout);
            fputs_unlocked(json_of(result, i, room), stdout);
        }
        putchar_unlocked('}');
    }
    fputs("\n  ],", stdout);
    return status;
}

struct shape {
    size_t width;
    bool has_text;
};

static char *for_people(struct result *result, int column)
{
    int type = sqlite3_column_type(result->statement, column);
    if (type == SQLITE_FLOAT) {
        double real = sqlite3_column_double(result->statement, column);
        bool is_extreme = real != 0 && (fabs(real) < 0.1 || fabs(real) >= 1e19);
        return g_strdup_printf(is_extreme ? "%.3g" : "%.3f", real);
    }
    const char *value = value_of(result, column);
    return type == SQLITE_TEXT && !cell_is_plain(value) ? text_for_terminal(value)
                                                        : g_strdup(value ? value : "-");
}

/* Narrows the widest column of text, again and again, until the line fits. */
static void fit(struct shape *shapes, int columns, bool shortens)
{
    size_t limit = cell_line_width();
    size_t total = 0;
    for (int i = 0; i < columns; i++) {
        if (shapes[i].has_text)
            shapes[i].width = MIN(shapes[i].width, MAX(limit, TEXT_WIDTH_MIN));
        total += shapes[i].width + GUTTER;
    }
    for (; shortens && total > limit + GUTTER; total--) {
        struct shape *widest = NULL;
        for (int i = 0; i < columns; i++)
            if (shapes[i].has_text && (!widest || shapes[i].width > widest->width))
                widest = &shapes[i];
        if (!widest || widest->width <= TEXT_WIDTH_MIN)
            break;
        widest->width--;
    }
}

static void pad(size_t count)
{
    for (; count > 0; count--)
        putchar_unlocked(' ');
}

static void print_cells(char **cells, const struct shape *shapes, int columns, bool shortens)
{
    for (int i = 0; i < columns; i++) {
        /* A number is at most this wide, so none is ever shortened. */
        size_t limit = MAX(shapes[i].width, TEXT_WIDTH_MIN);
        g_autofree char *brief =
            shortens && shapes[i].has_text ? cell_shorten(cells[i], limit) : NULL;
        const char *cell = brief ? brief : cells[i];
        size_t width = cell_width(cell);
        size_t padding = shapes[i].width - MIN(width, shapes[i].width);
        pad(shapes[i].has_text ? 0 : padding);
        fputs_unlocked(cell, stdout);
        if (i + 1 < columns)
            pad(GUTTER + (shapes[i].has_text ? padding : 0));
    }
    putchar_unlocked('\n');
}

static int print_text(struct result *result, struct error *error)
{
    int columns = result->columns;
    bool shortens = isatty(STDOUT_FILENO);
    g_autofree struct shape *shapes = g_new0(struct shape, columns);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < columns; i++) {
        g_ptr_array_add(cells, text_for_terminal(name_of(result, i)));
        shapes[i].width = cell_width(cells->pdata[i]);
    }
    int status = 1;
    for (size_t rows = 0, bytes = 0;
         rows < SAMPLE_ROWS && bytes < SAMPLE_BYTES && (status = next_row(result, error)) > 0;
         rows++) {
        for (int i = 0; i < columns; i++) {
            shapes[i].has_text |= sqlite3_column_type(result->statement, i) == SQLITE_TEXT;
            char *cell = for_people(result, i);
            size_t width = cell_width(cell);
            shapes[i].width = MAX(shapes[i].width, width);
            bytes += strlen(cell);
            g_ptr_array_add(cells, cell);
        }
    }
    fit(shapes, columns, shortens);
    for (unsigned at = 0; status >= 0 && at < cells->len; at += (unsigned)columns)
        print_cells((char **)cells->pdata + at, shapes, columns, shortens);
    while (status > 0 && (status = next_row(result, error)) > 0) {
        g_ptr_array_set_size(cells, 0);
        for (int i = 0; i < columns; i++)
            g_ptr_array_add(cells, for_people(result, i));
        print_cells((char **)cells->pdata, shapes, columns, shortens);
    }
    return status;
}

int query_rows_print(struct scratch *scratch, sqlite3_stmt *statement, enum output_format format,
                     struct error *error)
{
    static int (*const printers[])(struct result *, struct error *) = {
        [OUTPUT_TEXT] = print_text, [OUTPUT_JSON] = print_json, [OUTPUT_CSV] = print_csv};
    g_autoptr(GString) room = g_string_new(NULL);
    struct result result = {scratch, statement, sqlite3_column_count(statement), room};
    return printers[format](&result, error);
}
