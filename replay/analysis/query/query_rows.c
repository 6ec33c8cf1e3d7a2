#include "replay/analysis/query/query_rows.h"

#include <glib.h>
#include <string.h>

#include "replay/base/text.h"

static struct cell cell_at(sqlite3_stmt *statement, int column, struct result *result)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return NO_CELL;
    if (type == SQLITE_INTEGER)
        return CELL((int64_t)sqlite3_column_int64(statement, column));
    /* CELL() would turn an infinity into no value. */
    if (type == SQLITE_FLOAT)
        return (struct cell){CELL_REAL, {.real = sqlite3_column_double(statement, column)}};
    const char *bytes = (const char *)sqlite3_column_text(statement, column);
    size_t size = (size_t)sqlite3_column_bytes(statement, column);
    if (type == SQLITE_TEXT)
        return CELL(strlen(bytes) == size ? bytes
                                          : result_take(result, text_clean_whole(bytes, size)));
    GString *digits = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(digits, "%02X", (unsigned char)bytes[i]);
    return (struct cell){CELL_HEX, {result_take(result, g_string_free(digits, FALSE))}};
}

/* The keys of a JSON object must differ, so a name that is taken gets ":1", ":2" and so on. */
static char *unique_key(GPtrArray *keys, const char *name)
{
    char *key = text_clean_whole(name, strlen(name));
    for (unsigned n = 1; g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL); n++) {
        g_free(key);
        key = g_strdup_printf("%s:%u", name, n);
    }
    g_ptr_array_add(keys, key);
    return key;
}

int query_rows_write(sqlite3_stmt *statement, struct result *result)
{
    int count = sqlite3_column_count(statement);
    bool is_json = result_format(result) == OUTPUT_JSON;
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE && !is_json)
        return code;
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autofree struct result_column *columns = g_new(struct result_column, count);
    g_autofree struct cell *cells = g_new(struct cell, count);
    for (int i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(statement, i);
        columns[i] =
            (struct result_column){is_json ? unique_key(keys, name) : name, name, COLUMN_SQL};
    }
    result_section(result, "rows", columns, (unsigned)count);
    for (; code == SQLITE_ROW && !result_has_write_error(result); code = sqlite3_step(statement)) {
        for (int i = 0; i < count; i++)
            cells[i] = cell_at(statement, i, result);
        result_row(result, cells, (unsigned)count);
    }
    result_end(result);
    return code;
}
