#include "replay/render/table.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "replay/base/print.h"
#include "replay/base/suggest.h"
#include "replay/base/text.h"
#include "replay/render/cell.h"
#include "replay/render/document.h"

enum {
    GUTTER = 2,
    NAME_WIDTH_MIN = 24,
};

struct table_rows {
    const struct table_column *columns;
    unsigned count;
    GArray *values;      /* Owned: row after row. */
    GStringChunk *texts; /* Owned. */
};

int output_format_parse(const char *format, const char *json, enum output_format *result,
                        struct error *error)
{
    static const char *const names[] = {
        [OUTPUT_TEXT] = "text", [OUTPUT_JSON] = "json", [OUTPUT_CSV] = "csv"};
    *result = json ? OUTPUT_JSON : OUTPUT_TEXT;
    if (!format)
        return 0;
    for (enum output_format each = 0; each < G_N_ELEMENTS(names); each++) {
        if (!g_str_equal(format, names[each]))
            continue;
        if (json && each != OUTPUT_JSON)
            return fail(error, "--json does not go with --format %s", format);
        *result = each;
        return 0;
    }
    const char *near = suggest_word(format, names, G_N_ELEMENTS(names));
    if (near)
        error_hint(error, "did you mean %s?", near);
    return fail(error, "--format takes text, json or csv, not \"%s\"", format);
}

static bool is_text(enum column_kind kind)
{
    return kind == COLUMN_TEXT || kind == COLUMN_NAME;
}

static bool is_real(enum column_kind kind)
{
    return kind == COLUMN_REAL || kind == COLUMN_PERCENT || kind == COLUMN_RATE;
}

static bool is_missing(enum column_kind kind, union table_value value)
{
    if (is_text(kind))
        return !value.text;
    return is_real(kind) ? !isfinite(value.real) : value.number == TABLE_NO_NUMBER;
}

struct table_rows *table_create(const struct table_column *columns, unsigned count)
{
    struct table_rows *table = g_new(struct table_rows, 1);
    *table =
        (struct table_rows){columns, count, g_array_new(FALSE, FALSE, sizeof(union table_value)),
                            g_string_chunk_new(4096)};
    return table;
}

void table_destroy(struct table_rows *table)
{
    if (!table)
        return;
    g_array_unref(table->values);
    g_string_chunk_free(table->texts);
    g_free(table);
}

void table_add(struct table_rows *table, const union table_value *values)
{
    for (unsigned i = 0; i < table->count; i++) {
        union table_value value = values[i];
        if (is_text(table->columns[i].kind) && value.text)
            value.text = g_string_chunk_insert_const(table->texts, value.text);
        g_array_append_val(table->values, value);
    }
}

unsigned table_length(const struct table_rows *table)
{
    return table->values->len / table->count;
}

static union table_value value_at(const struct table_rows *table, unsigned row, unsigned column)
{
    return g_array_index(table->values, union table_value, (size_t)row * table->count + column);
}

static char *signed_label(struct label (*label)(uint64_t), int64_t number)
{
    return g_strconcat(number < 0 ? "-" : "", label((uint64_t)ABS(number)).text, NULL);
}

static char *for_people(enum column_kind kind, union table_value value)
{
    if (is_missing(kind, value))
        return g_strdup("-");
    switch (kind) {
    case COLUMN_ID:
        return g_strdup_printf("%" PRId64, value.number);
    case COLUMN_COUNT:
        return signed_label(label_count, value.number);
    case COLUMN_DURATION:
        return signed_label(label_duration, value.number);
    case COLUMN_BYTES:
        return signed_label(label_bytes, value.number);
    case COLUMN_REAL:
        return g_strdup_printf(value.real != 0 && fabs(value.real) < 0.1 ? "%.2g" : "%.2f",
                               value.real);
    case COLUMN_PERCENT:
        return g_strdup_printf("%.1f%%", value.real);
    case COLUMN_RATE:
        return g_strdup(label_rate(value.real).text);
    default:
        return text_for_terminal(value.text);
    }
}

/* Narrows the widest column of names, again and again, until the line fits. */
static void fit_names(const struct table_rows *table, size_t *widths)
{
    size_t total = 0;
    size_t limit = cell_line_width();
    for (unsigned i = 0; i < table->count; i++) {
        if (table->columns[i].kind == COLUMN_NAME)
            widths[i] = MIN(widths[i], MAX(limit, NAME_WIDTH_MIN));
        total += table->columns[i].heading ? widths[i] + GUTTER : 0;
    }
    for (; total > limit + GUTTER; total--) {
        size_t *widest = NULL;
        for (unsigned i = 0; i < table->count; i++)
            if (table->columns[i].kind == COLUMN_NAME && (!widest || widths[i] > *widest))
                widest = &widths[i];
        if (!widest || *widest <= NAME_WIDTH_MIN)
            break;
        --*widest;
    }
}

static void print_cells(const struct table_rows *table, char **cells, const size_t *widths)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 0; i < table->count; i++) {
        if (!cells[i])
            continue;
        g_autofree char *cell = cell_shorten(cells[i], widths[i]);
        int padding = (int)(widths[i] - cell_width(cell));
        int before = is_text(table->columns[i].kind) ? 0 : padding;
        g_string_append_printf(line, "%*s%s%*s", before, "", cell, padding - before + GUTTER, "");
    }
    puts(g_strchomp(line->str));
}

void table_print_text(const struct table_rows *table)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autofree size_t *widths = g_new0(size_t, table->count);
    for (unsigned line = 0; line <= table_length(table); line++) {
        for (unsigned i = 0; i < table->count; i++) {
            const struct table_column *column = &table->columns[i];
            char *cell = NULL;
            if (column->heading) {
                cell = line ? for_people(column->kind, value_at(table, line - 1, i))
                            : text_for_terminal(column->heading);
                size_t width = cell_width(cell);
                widths[i] = MAX(widths[i], width);
            }
            g_ptr_array_add(cells, cell);
        }
    }
    fit_names(table, widths);
    for (unsigned at = 0; at < cells->len; at += table->count)
        print_cells(table, (char **)cells->pdata + at, widths);
}

static void print_field(enum column_kind kind, union table_value value)
{
    if (is_missing(kind, value))
        return;
    if (is_text(kind))
        cell_print_csv(value.text);
    else if (is_real(kind))
        fputs(label_exact(value.real).text, stdout);
    else
        printf("%" PRId64, value.number);
}

void table_print_csv(const struct table_rows *table)
{
    for (unsigned line = 0; line <= table_length(table); line++) {
        for (unsigned i = 0; i < table->count; i++) {
            if (line)
                print_field(table->columns[i].kind, value_at(table, line - 1, i));
            else
                cell_print_csv(table->columns[i].key);
            fputs(i + 1 < table->count ? "," : CSV_LINE_END, stdout);
        }
    }
}

void table_document(const struct table_rows *table, json_object *object, const char *key)
{
    json_object *array = document_array(object, key);
    for (unsigned row = 0; row < table_length(table); row++) {
        json_object *element = document_element(array);
        for (unsigned i = 0; i < table->count; i++) {
            const struct table_column *column = &table->columns[i];
            union table_value value = value_at(table, row, i);
            if (is_missing(column->kind, value))
                document_null(element, column->key);
            else if (is_text(column->kind))
                document_text(element, column->key, value.text);
            else if (is_real(column->kind))
                document_real(element, column->key, value.real);
            else
                document_number(element, column->key, value.number);
        }
    }
}
