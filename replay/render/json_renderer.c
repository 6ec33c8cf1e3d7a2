/*
 * Prints a result as one JSON object with a member on each line. The rows of an SQL statement take
 * one line each instead, and a list of their keys comes before them.
 */
#include <string.h>

#include "replay/base/text.h"
#include "replay/render/json_text.h"
#include "replay/render/renderer.h"
#include "replay/render/text_width.h"

struct json_state {
    unsigned indent; /* How many objects and arrays are open. */
    bool has_member; /* Whether the innermost of them has one. */
    GString *buffer; /* Owned: for the string in hand. */
};

static void put_string(struct result *result, const char *text, bool is_sql)
{
    struct json_state *state = result->state;
    g_autofree char *clean = text_is_plain(text) ? NULL : text_clean_whole(text, strlen(text));
    text = clean ? clean : text;
    char *start = g_string_set_size(state->buffer, JSON_TEXT_ROOM(strlen(text)))->str;
    char *end = is_sql ? json_text_put(start, text) : json_text_put_short(start, text);
    fwrite_unlocked(start, 1, (size_t)(end - start), result->stream);
}

static void put_value(struct result *result, struct cell cell, bool is_sql)
{
    if (cell_is_text(cell))
        put_string(result, cell.text, is_sql);
    else if (cell.type == CELL_EMPTY || cell.type == CELL_MARKUP ||
             (cell.type == CELL_REAL && !isfinite(cell.real)))
        fputs_unlocked("null", result->stream);
    else
        fputs_unlocked(cell_exact(cell).text, result->stream);
}

static void start_line(struct result *result, const char *before)
{
    struct json_state *state = result->state;
    fputs_unlocked(before, result->stream);
    for (unsigned i = 0; i < state->indent; i++)
        fputs_unlocked("  ", result->stream);
}

static void open_bracket(struct result *result, char bracket)
{
    struct json_state *state = result->state;
    putc_unlocked(bracket, result->stream);
    state->indent++;
    state->has_member = false;
}

static void close_bracket(struct result *result, char bracket)
{
    struct json_state *state = result->state;
    state->indent--;
    state->has_member = true;
    start_line(result, "\n");
    putc_unlocked(bracket, result->stream);
}

/* An element of an array has no key. */
static void start_member(struct result *result, const char *key)
{
    struct json_state *state = result->state;
    if (state->indent == 0)
        open_bracket(result, '{');
    start_line(result, state->has_member ? ",\n" : "\n");
    state->has_member = true;
    if (key) {
        put_string(result, key, false);
        fputs_unlocked(": ", result->stream);
    }
}

static void write_field(struct result *result, const char *key, struct cell cell)
{
    start_member(result, key);
    put_value(result, cell, false);
}

/* Without cells, it writes the list of keys. */
static void write_sql_row(struct result *result, const struct result_scope *scope,
                          const struct cell *cells)
{
    start_member(result, cells ? NULL : "columns");
    putc_unlocked(cells ? '{' : '[', result->stream);
    for (unsigned i = 0; i < scope->count; i++) {
        fputs_unlocked(i ? ", " : "", result->stream);
        put_string(result, scope->columns[i].key, true);
        if (cells) {
            fputs_unlocked(": ", result->stream);
            put_value(result, cells[i], true);
        }
    }
    putc_unlocked(cells ? '}' : ']', result->stream);
}

/* A row's object stays open until the next row, because fields and sections may join it. */
static void end_row(struct result *result, const struct result_scope *scope)
{
    if (scope->rows > 0 && !scope_is_sql(scope))
        close_bracket(result, '}');
}

static void write_row(struct result *result, const struct result_scope *scope,
                      const struct cell *cells)
{
    if (scope_is_sql(scope)) {
        write_sql_row(result, scope, cells);
        return;
    }
    end_row(result, scope);
    start_member(result, NULL);
    open_bracket(result, '{');
    for (unsigned i = 0; i < scope->count; i++) {
        const struct result_column *column = &scope->columns[i];
        if (column_title(result, column) &&
            !(column->kind & COLUMN_OPTIONAL && cells[i].type == CELL_EMPTY))
            write_field(result, column->key, cells[i]);
    }
}

static void begin_scope(struct result *result, const struct result_scope *scope)
{
    if (scope_is_sql(scope))
        write_sql_row(result, scope, NULL);
    start_member(result, scope->key);
    open_bracket(result, scope->type == SCOPE_OBJECT ? '{' : '[');
}

static void end_scope(struct result *result, const struct result_scope *scope)
{
    end_row(result, scope);
    close_bracket(result, scope->type == SCOPE_OBJECT ? '}' : ']');
}

static void open_document(struct result *result)
{
    struct json_state *state = result->state = g_new0(struct json_state, 1);
    state->buffer = g_string_new(NULL);
}

static void close_document(struct result *result)
{
    struct json_state *state = result->state;
    if (state->indent > 0)
        fputs("\n}\n", result->stream);
    g_string_free(state->buffer, TRUE);
    g_free(state);
}

const struct renderer json_renderer = {
    .open = open_document,
    .close = close_document,
    .begin = begin_scope,
    .end = end_scope,
    .row = write_row,
    .field = write_field,
};
