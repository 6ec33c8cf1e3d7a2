/* Prints a result as part of a web page: a section is a table whose id is the section's key. */
#include "replay/render/renderer.h"
#include "replay/render/report/html.h"

static const char *class_of(const struct result_column *column)
{
    bool is_minor = column->kind & COLUMN_MINOR;
    if (column_kind(column) == COLUMN_TEXT || column_kind(column) == COLUMN_NAME)
        return is_minor ? "minor" : "";
    return is_minor ? "n minor" : "n";
}

static void start_table(struct result *result, const struct result_scope *section)
{
    fprintf(result->stream, "<table id=\"%s\"><thead><tr>", section->key ? section->key : "");
    for (unsigned i = 0; i < section->count; i++) {
        const struct result_column *column = &section->columns[i];
        if (column_title(result, column))
            fprintf(result->stream, "<th class=\"%s\">%s</th>", class_of(column),
                    result_escape(result, column->heading, HTML_LABEL));
    }
    fputs("</tr></thead><tbody>\n", result->stream);
    result->state = result; /* A table is open as long as the state is not NULL. */
}

static void end_table(struct result *result, const struct result_scope *section G_GNUC_UNUSED)
{
    if (g_steal_pointer(&result->state))
        fputs("</tbody></table>\n", result->stream);
}

static void write_cell(struct result *result, const struct result_column *column, struct cell cell)
{
    FILE *stream = result->stream;
    enum column_kind kind = column_kind(column);
    if (kind == COLUMN_PERCENT && !(column->kind & COLUMN_SIGNED)) {
        double percent = cell.type == CELL_REAL ? cell.real : NAN;
        fprintf(stream,
                "<td class=\"%s share\"><span class=\"meter\"><i class=\"%s\" "
                "style=\"width:%.1f%%\"></i></span><b>%s</b></td>",
                class_of(column), result->bar_class, isfinite(percent) ? percent : 0,
                html_percent(percent).text);
        return;
    }
    fprintf(stream, *class_of(column) ? "<td class=\"%s\">" : "<td>%s", class_of(column));
    if (cell_is_text(cell))
        html_text(stream, cell.text, kind == COLUMN_NAME ? HTML_NAME : HTML_SENTENCE);
    else if (cell.type == CELL_MARKUP || cell.type == CELL_EMPTY)
        fputs(cell.type == CELL_MARKUP ? cell.text : "–", stream);
    else
        fprintf(stream, kind == COLUMN_TIME ? "<code>%s</code>" : "%s",
                cell_rounded(column, cell).text);
    fputs("</td>", stream);
}

static void write_row(struct result *result, const struct result_scope *section,
                      const struct cell *cells)
{
    if (!result->state)
        start_table(result, section);
    fputs("<tr>", result->stream);
    for (unsigned i = 0; i < section->count; i++) {
        if (column_title(result, &section->columns[i]))
            write_cell(result, &section->columns[i], cells[i]);
    }
    fputs("</tr>\n", result->stream);
}

static void write_sentence(struct result *result, const char *text, bool is_heading)
{
    end_table(result, NULL);
    if (*text)
        fprintf(result->stream, is_heading ? "<h2>%s</h2>\n" : "<p class=\"note\">%s</p>\n",
                result_escape(result, text, HTML_TOOLTIP));
}

const struct renderer html_renderer = {
    .end = end_table,
    .row = write_row,
    .sentence = write_sentence,
};
