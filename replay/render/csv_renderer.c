/* Prints one section of a result as CSV, as in RFC 4180. */
#include <string.h>

#include "replay/base/text.h"
#include "replay/render/renderer.h"
#include "replay/render/text_width.h"

/* Control characters become \xNN, and an apostrophe keeps a spreadsheet from seeing a formula. */
static void put_text(const char *text, FILE *stream)
{
    g_autofree char *safe = text_is_plain(text) ? NULL : text_for_terminal(text);
    text = safe ? safe : text;
    char first = text[strspn(text, " ")];
    bool is_formula = first && strchr("=+-@", first);
    /* Some spreadsheets split at a semicolon, and would find a formula behind it. */
    if (*text && !is_formula && !strpbrk(text, "\",;")) {
        fputs_unlocked(text, stream);
        return;
    }
    fputs_unlocked(is_formula ? "\"'" : "\"", stream);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1)
        fprintf(stream, "%.*s\"\"", (int)(quote - text), text);
    fputs_unlocked(text, stream);
    putc_unlocked('"', stream);
}

/* Without cells, it writes the header. */
static void write_row(struct result *result, const struct result_scope *scope,
                      const struct cell *cells)
{
    const char *separator = "";
    for (unsigned i = 0; i < scope->count; i++) {
        const char *key = column_title(result, &scope->columns[i]);
        if (!key)
            continue;
        fputs_unlocked(separator, result->stream);
        separator = ",";
        if (!cells || cell_is_text(cells[i]))
            put_text(cells ? cells[i].text : key, result->stream);
        else if (cells[i].type != CELL_EMPTY && cells[i].type != CELL_MARKUP)
            fputs_unlocked(cell_exact(cells[i]).text, result->stream);
    }
    fputs_unlocked("\r\n", result->stream);
}

static void write_header(struct result *result, const struct result_scope *scope)
{
    result->has_csv_section = true;
    write_row(result, scope, NULL);
}

const struct renderer csv_renderer = {.begin = write_header, .row = write_row};
