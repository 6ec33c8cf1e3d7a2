#include "replay/cli/summary_sheet.h"

#include <math.h>
#include <stdio.h>

#include "replay/base/print.h"

static bool is_text(enum column_kind kind)
{
    return kind == COLUMN_TEXT || kind == COLUMN_NAME;
}

static bool is_empty(const struct sheet *sheet, unsigned column)
{
    enum column_kind kind = sheet->columns[column].kind;
    bool is_real = kind == COLUMN_REAL || kind == COLUMN_PERCENT || kind == COLUMN_RATE;
    for (unsigned at = column; at < sheet->values->len; at += sheet->count) {
        union table_value value = g_array_index(sheet->values, union table_value, at);
        if (is_text(kind) ? value.text != NULL
            : is_real     ? isfinite(value.real)
                          : value.number != TABLE_NO_NUMBER)
            return false;
    }
    return true;
}

static void flush(struct sheet *sheet)
{
    g_autofree struct table_column *columns =
        g_memdup2(sheet->columns, sheet->count * sizeof *columns);
    for (unsigned i = 0; i < sheet->count; i++) {
        if (is_empty(sheet, i))
            columns[i].heading = NULL;
        if (sheet->shows_full_names && columns[i].kind == COLUMN_NAME)
            columns[i].kind = COLUMN_TEXT;
    }
    struct table_rows *table = table_create(columns, sheet->count);
    for (unsigned at = 0; at < sheet->values->len; at += sheet->count)
        table_add(table, &g_array_index(sheet->values, union table_value, at));
    if (sheet->format == OUTPUT_JSON)
        table_document(table, sheet->document, sheet->key);
    else if (sheet->format == OUTPUT_CSV)
        table_print_csv(table);
    else if (table_length(table) > 0)
        table_print_text(table);
    table_destroy(table);
    g_array_set_size(sheet->values, 0);
}

void sheet_begin(struct sheet *sheet, const char *key, const struct table_column *columns,
                 unsigned count)
{
    sheet->key = key;
    sheet->columns = columns;
    sheet->count = count;
    sheet->values = g_array_new(FALSE, FALSE, sizeof(union table_value));
    sheet->texts = g_string_chunk_new(4096);
}

void sheet_end(struct sheet *sheet)
{
    flush(sheet);
    g_array_unref(sheet->values);
    g_string_chunk_free(sheet->texts);
}

void sheet_group(struct sheet *sheet, const char *format, ...)
{
    if (sheet->format != OUTPUT_TEXT)
        return;
    flush(sheet);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *heading = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    print_line("%s", heading);
}

void sheet_add(struct sheet *sheet, const union table_value *values, unsigned count)
{
    g_assert(count == sheet->count);
    for (unsigned i = 0; i < count; i++) {
        union table_value value = values[i];
        if (is_text(sheet->columns[i].kind) && value.text)
            value.text = g_string_chunk_insert_const(sheet->texts, value.text);
        g_array_append_val(sheet->values, value);
    }
}
