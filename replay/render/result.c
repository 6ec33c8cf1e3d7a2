#include "replay/render/result.h"

#include "replay/render/renderer.h"
#include "replay/render/report/html.h"

static const struct renderer *const renderers[] = {
    [OUTPUT_TEXT] = &text_renderer,
    [OUTPUT_JSON] = &json_renderer,
    [OUTPUT_CSV] = &csv_renderer,
    [OUTPUT_HTML] = &html_renderer,
};

/* Calls a function of the result's renderer, if it has that function. */
#define RENDER(result, function, ...)                                                 \
    do {                                                                              \
        if (renderers[(result)->format]->function)                                    \
            renderers[(result)->format]->function(result __VA_OPT__(, ) __VA_ARGS__); \
    } while (0)

bool result_is_for_people(const struct result *result)
{
    return result->format == OUTPUT_TEXT || result->format == OUTPUT_HTML;
}

const char *column_title(const struct result *result, const struct result_column *column)
{
    if (column->kind & NOT_IN_TEXT << result->format)
        return NULL;
    return result_is_for_people(result) ? column->heading : column->key;
}

struct result *result_open(FILE *stream, enum output_format format)
{
    struct result *result = g_new(struct result, 1);
    *result = (struct result){stream, format, .bar_class = "work",
                              .temporaries = g_ptr_array_new_with_free_func(g_free)};
    RENDER(result, open);
    return result;
}

static void end_all(struct result *result)
{
    while (result->depth > 0)
        result_end(result);
}

void result_close(struct result *result)
{
    if (!result)
        return;
    end_all(result);
    RENDER(result, close);
    g_ptr_array_unref(result->temporaries);
    g_free(result);
}

enum output_format result_format(const struct result *result)
{
    return result->format;
}

bool result_is_text(const struct result *result)
{
    return result->format == OUTPUT_TEXT;
}

bool result_has_begun(const struct result *result)
{
    return result->has_begun;
}

bool result_has_write_error(const struct result *result)
{
    return ferror_unlocked(result->stream);
}

void result_keep_names_whole(struct result *result)
{
    result->keeps_names_whole = true;
}

void result_mute_text(struct result *result)
{
    result->is_muted = result_is_text(result);
}

bool result_is_muted(const struct result *result)
{
    return result->is_muted;
}

void result_choose_csv(struct result *result, const char *key)
{
    result->csv_key = key;
}

void result_bar_class(struct result *result, const char *class)
{
    result->bar_class = class;
}

const char *result_take(struct result *result, char *text)
{
    g_ptr_array_add(result->temporaries, text);
    return text;
}

/* In a function with `format` and "...", defines `text` as the formatted temporary. */
#define FORMAT_ARGUMENTS(text)                                                   \
    va_list arguments;                                                           \
    va_start(arguments, format);                                                 \
    const char *text = result_take(result, g_strdup_vprintf(format, arguments)); \
    va_end(arguments)

const char *result_printf(struct result *result, const char *format, ...)
{
    FORMAT_ARGUMENTS(text);
    return text;
}

const char *result_escape(struct result *result, const char *text, size_t limit)
{
    return result_take(result, html_escape(text, limit));
}

struct cell result_markup(struct result *result, const char *format, ...)
{
    FORMAT_ARGUMENTS(text);
    return (struct cell){CELL_MARKUP, {.text = text}};
}

static void write_sentence(struct result *result, const char *text, bool is_heading)
{
    if (!result->is_muted)
        RENDER(result, sentence, text, is_heading);
    g_ptr_array_set_size(result->temporaries, 0);
}

void result_line(struct result *result, const char *format, ...)
{
    FORMAT_ARGUMENTS(text);
    write_sentence(result, text, false);
}

void result_heading(struct result *result, const char *format, ...)
{
    FORMAT_ARGUMENTS(text);
    write_sentence(result, text, true);
}

void result_blank_line(struct result *result)
{
    write_sentence(result, "", false);
}

static bool is_shown(const struct result *result, const struct result_scope *scope)
{
    if (result->is_muted || result->scopes[result->depth].is_hidden)
        return false;
    if (result->format == OUTPUT_JSON)
        return scope->key || result->scopes[result->depth].type == SCOPE_LIST;
    if (scope->type != SCOPE_SECTION || result->depth > 0)
        return false;
    if (result->format == OUTPUT_CSV &&
        (result->has_csv_section || (result->csv_key && g_strcmp0(scope->key, result->csv_key))))
        return false;
    for (unsigned i = 0; i < scope->count; i++) {
        if (column_title(result, &scope->columns[i]))
            return true;
    }
    return false;
}

static void begin(struct result *result, struct result_scope scope)
{
    g_assert(result->depth + 1 < RESULT_DEPTH_MAX);
    result->has_begun = true;
    scope.is_hidden = !is_shown(result, &scope);
    result->scopes[++result->depth] = scope;
    if (!scope.is_hidden)
        RENDER(result, begin, &result->scopes[result->depth]);
}

void result_section(struct result *result, const char *key, const struct result_column *columns,
                    unsigned count)
{
    begin(result, (struct result_scope){SCOPE_SECTION, key, columns, .count = count});
}

void result_object(struct result *result, const char *key)
{
    begin(result, (struct result_scope){SCOPE_OBJECT, .key = key});
}

void result_list(struct result *result, const char *key)
{
    begin(result, (struct result_scope){SCOPE_LIST, .key = key});
}

void result_end(struct result *result)
{
    g_assert(result->depth > 0);
    if (!result->scopes[result->depth].is_hidden)
        RENDER(result, end, &result->scopes[result->depth]);
    result->depth--;
}

void result_show_columns(struct result *result, const char *keys)
{
    struct result_scope *scope = &result->scopes[result->depth];
    if (!keys || !result_is_for_people(result) || scope->is_hidden)
        return;
    RENDER(result, end, scope);
    g_auto(GStrv) words = g_strsplit(keys, " ", 0);
    unsigned count = 0;
    for (; words[count]; count++) {
        unsigned from = 0;
        while (from < scope->count && g_strcmp0(scope->columns[from].key, words[count]) != 0)
            from++;
        g_assert(from < scope->count && count < CHOSEN_COLUMNS_MAX);
        result->chosen[count] = scope->columns[from];
        result->chosen_from[count] = from;
    }
    scope->columns = result->chosen;
    scope->count = count;
    RENDER(result, begin, scope);
}

void result_row(struct result *result, const struct cell *cells, unsigned count)
{
    struct result_scope *scope = &result->scopes[result->depth];
    bool is_chosen = scope->columns == result->chosen;
    g_assert(scope->type == SCOPE_SECTION && (is_chosen || count == scope->count));
    struct cell chosen[CHOSEN_COLUMNS_MAX];
    for (unsigned i = 0; is_chosen && i < scope->count; i++)
        chosen[i] = cells[result->chosen_from[i]];
    if (!scope->is_hidden)
        RENDER(result, row, scope, is_chosen ? chosen : cells);
    scope->rows++;
    g_ptr_array_set_size(result->temporaries, 0);
}

void result_field(struct result *result, const char *key, struct cell cell)
{
    result->has_begun = true;
    if (!result->scopes[result->depth].is_hidden)
        RENDER(result, field, key, cell);
    g_ptr_array_set_size(result->temporaries, 0);
}

void result_status(struct result *result, const char *status)
{
    RESULT_FIELD(result, "status", status);
    result->has_status = true;
}

void result_failure(struct result *result, const struct error *error)
{
    end_all(result);
    if (result->has_status || error->depth == 0)
        return;
    result_status(result, "failed");
    result_object(result, "error");
    RESULT_FIELD(result, "message", error->causes[error->depth - 1]);
    result_list(result, "causes");
    for (unsigned i = error->depth - 1; i > 0; i--)
        RESULT_FIELD(result, NULL, error->causes[i - 1]);
    result_end(result);
    RESULT_FIELD(result, "hint", error->hint);
    result_end(result);
}
