/* What result.c shares with the renderer of each format. Commands use result.h only. */
#ifndef ROCM_LTTNG_RENDER_RENDERER_H
#define ROCM_LTTNG_RENDER_RENDERER_H

#include <glib.h>

#include "replay/base/label.h"
#include "replay/render/result.h"

enum {
    RESULT_DEPTH_MAX = 8,
    CHOSEN_COLUMNS_MAX = 24,
};

/* A section, object or list that has begun and not yet ended. */
struct result_scope {
    enum {
        SCOPE_OBJECT,
        SCOPE_LIST,
        SCOPE_SECTION,
    } type;
    const char *key;
    const struct result_column *columns;
    unsigned count;
    uint64_t rows;  /* How many have been written. */
    bool is_hidden; /* The format does not show it, so the renderer never hears of it. */
};

struct result {
    FILE *stream;
    enum output_format format;
    bool keeps_names_whole, is_muted, has_begun, has_status;
    const char *csv_key;
    bool has_csv_section;
    const char *bar_class;
    /* After result_show_columns(): the section's columns, and where each is in a whole row. */
    struct result_column chosen[CHOSEN_COLUMNS_MAX];
    unsigned chosen_from[CHOSEN_COLUMNS_MAX];
    struct result_scope scopes[RESULT_DEPTH_MAX]; /* The first is the document itself. */
    unsigned depth;                               /* The index of the innermost scope. */
    GPtrArray *temporaries;                       /* Owned: see result_printf(). */
    void *state;                                  /* Owned by the renderer. */
};

/* Any of these may be NULL. `scope` is the innermost one. */
struct renderer {
    void (*open)(struct result *result);
    void (*close)(struct result *result);
    void (*begin)(struct result *result, const struct result_scope *scope);
    void (*end)(struct result *result, const struct result_scope *scope);
    void (*row)(struct result *result, const struct result_scope *scope, const struct cell *cells);
    void (*field)(struct result *result, const char *key, struct cell cell);
    void (*sentence)(struct result *result, const char *text, bool is_heading);
};

extern const struct renderer text_renderer, json_renderer, csv_renderer, html_renderer;

static inline enum column_kind column_kind(const struct result_column *column)
{
    return column->kind & COLUMN_KIND_MASK;
}

static inline bool cell_is_text(struct cell cell)
{
    return cell.type == CELL_TEXT || cell.type == CELL_HEX;
}

/* The rows of an SQL statement have a layout of their own in text and in JSON. */
static inline bool scope_is_sql(const struct result_scope *scope)
{
    return scope->count > 0 && column_kind(scope->columns) == COLUMN_SQL;
}

/* The column's key or heading, whichever the format uses. NULL if the format hides the column. */
const char *column_title(const struct result *result, const struct result_column *column);

/* A cell that is neither text nor empty: exactly, for scripts, and with its unit, for people. */
struct label cell_exact(struct cell cell);
struct label cell_rounded(const struct result_column *column, struct cell cell);

#endif
