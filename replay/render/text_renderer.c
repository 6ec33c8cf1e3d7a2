/*
 * Prints a result for a terminal. To align a table, its rows are held back until it ends. When too
 * many are held, they fix the widths of the columns, and the rest are printed as they come.
 */
#include <string.h>
#include <unistd.h>

#include "replay/base/text.h"
#include "replay/render/renderer.h"
#include "replay/render/text_width.h"

enum {
    GUTTER = 2,
    NAME_WIDTH_MIN = 24,
    HELD_BYTES_MAX = 16 << 20,
    /* A statement may be slow or endless, so its first rows appear sooner. */
    SQL_HELD_ROWS_MAX = 1000,
};

struct column_layout {
    size_t width;
    bool is_shown, is_left_aligned, may_shorten;
};

/* The table in hand. */
struct text_table {
    const struct result_scope *section;
    GString *held; /* Owned: the headings and then the rows, with a NUL after each cell. */
    uint64_t held_rows;
    bool has_widths;
    struct column_layout columns[];
};

static void hold_text(struct text_table *table, unsigned column, const char *text)
{
    g_autofree char *safe = text_is_plain(text) ? NULL : text_for_terminal(text);
    text = safe ? safe : text;
    g_string_append_len(table->held, text, (gssize)strlen(text) + 1);
    if (!table->has_widths)
        table->columns[column].width = MAX(table->columns[column].width, text_width(text));
}

static void start_table(struct result *result, struct text_table *table)
{
    table->held_rows = 0;
    table->has_widths = false;
    g_string_truncate(table->held, 0);
    for (unsigned i = 0; i < table->section->count; i++) {
        const struct result_column *column = &table->section->columns[i];
        enum column_kind kind = column_kind(column);
        table->columns[i] = (struct column_layout){
            .is_shown = kind == COLUMN_SQL,
            .is_left_aligned = kind == COLUMN_TEXT || kind == COLUMN_NAME,
            .may_shorten = kind == COLUMN_NAME && !result->keeps_names_whole,
        };
        hold_text(table, i, column_title(result, column) ? column->heading : "");
    }
}

/* Narrows the widest column of names, one character at a time, until the line fits. */
static void fit_to_line(struct result *result, struct text_table *table)
{
    /* In a pipe, the values of a statement stay whole, even if they push others out of line. */
    bool shortens = !scope_is_sql(table->section) || isatty(fileno(result->stream));
    struct column_layout *end = table->columns + table->section->count;
    size_t limit = text_line_width();
    size_t total = 0;
    for (struct column_layout *column = table->columns; column < end; column++) {
        if (column->may_shorten)
            column->width = MIN(column->width, MAX(limit, NAME_WIDTH_MIN));
        column->may_shorten &= shortens && column->is_shown;
        total += column->is_shown ? column->width + GUTTER : 0;
    }
    for (; total > limit + GUTTER; total--) {
        struct column_layout *widest = NULL;
        for (struct column_layout *column = table->columns; column < end; column++) {
            if (column->may_shorten && (!widest || column->width > widest->width))
                widest = column;
        }
        if (!widest || widest->width <= NAME_WIDTH_MIN)
            break;
        widest->width--;
    }
    table->has_widths = true;
}

/* Prints the line that starts at `cell`, and returns the start of the next. */
static const char *print_line(struct result *result, const struct text_table *table,
                              const char *cell)
{
    size_t spaces = 0;
    for (unsigned i = 0; i < table->section->count; i++, cell += strlen(cell) + 1) {
        const struct column_layout *column = &table->columns[i];
        if (!column->is_shown)
            continue;
        size_t limit = MAX(column->width, NAME_WIDTH_MIN);
        g_autofree char *brief = column->may_shorten ? text_shorten(cell, limit) : NULL;
        const char *text = brief ? brief : cell;
        size_t width = text_width(text);
        size_t padding = column->width - MIN(width, column->width);
        /* Spaces wait for a text to follow them, so that no line ends in padding. */
        for (spaces += column->is_left_aligned ? 0 : padding; *text && spaces > 0; spaces--)
            putc_unlocked(' ', result->stream);
        fputs_unlocked(text, result->stream);
        spaces += GUTTER + (column->is_left_aligned ? padding : 0);
    }
    putc_unlocked('\n', result->stream);
    return cell;
}

static void print_held(struct result *result, struct text_table *table)
{
    if (!table->has_widths)
        fit_to_line(result, table);
    for (const char *at = table->held->str; at < table->held->str + table->held->len;)
        at = print_line(result, table, at);
    g_string_truncate(table->held, 0);
}

static void write_row(struct result *result, const struct result_scope *section,
                      const struct cell *cells)
{
    struct text_table *table = result->state;
    bool is_sql = scope_is_sql(section);
    bool is_full =
        ++table->held_rows == (is_sql ? SQL_HELD_ROWS_MAX : 0) || table->held->len > HELD_BYTES_MAX;
    for (unsigned i = 0; i < section->count; i++) {
        const struct result_column *column = &section->columns[i];
        struct column_layout *layout = &table->columns[i];
        bool has_value = cells[i].type != CELL_EMPTY && cells[i].type != CELL_MARKUP;
        if (!column_title(result, column)) {
            hold_text(table, i, "");
            continue;
        }
        /* A table that is printed before it ends cannot know which columns will stay empty. */
        layout->is_shown |= has_value || is_full;
        if (is_sql && cells[i].type == CELL_TEXT && !table->has_widths)
            layout->is_left_aligned = layout->may_shorten = true;
        hold_text(table, i,
                  !has_value               ? "-"
                  : cell_is_text(cells[i]) ? cells[i].text
                                           : cell_rounded(column, cells[i]).text);
    }
    if (is_full || table->has_widths)
        print_held(result, table);
}

static void write_sentence(struct result *result, const char *text, bool is_heading)
{
    struct text_table *table = result->state;
    if (table && table->held_rows > 0) {
        print_held(result, table);
        start_table(result, table);
    }
    g_autofree char *safe = text_for_terminal(text);
    fprintf(result->stream, "%s%s\n", is_heading ? "\n" : "", g_strchomp(safe));
}

static void begin_section(struct result *result, const struct result_scope *section)
{
    struct text_table *table = result->state =
        g_malloc(sizeof *table + section->count * sizeof *table->columns);
    table->section = section;
    table->held = g_string_new(NULL);
    start_table(result, table);
}

static void end_section(struct result *result, const struct result_scope *section)
{
    struct text_table *table = g_steal_pointer(&result->state);
    if (table->held_rows > 0 || scope_is_sql(section))
        print_held(result, table);
    g_string_free(table->held, TRUE);
    g_free(table);
}

const struct renderer text_renderer = {
    .begin = begin_section,
    .end = end_section,
    .row = write_row,
    .sentence = write_sentence,
};
