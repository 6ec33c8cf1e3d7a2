/*
 * The result of a command: sections of typed rows, single fields, and sentences. A command writes
 * its result once, and the renderer of the chosen format prints it as it comes, so the size of the
 * output does not decide memory.
 *
 *     static const struct result_column columns[] = {
 *         {"name", "Name", COLUMN_NAME},
 *         {"total_ns", "Total", COLUMN_DURATION},
 *     };
 *     RESULT_SECTION(result, "kernels", columns);
 *     result_heading(result, "Kernels on GPU %d", agent);
 *     RESULT_ROW(result, kernel->name, kernel->total_ns);
 *     result_end(result);
 *
 * Each format takes the part that suits it, and ignores the rest:
 *   text, HTML   sentences, headings, and those columns of a top-level section that have a heading
 *   JSON         fields, objects, lists, and sections with a key, nested to any depth
 *   CSV          one top-level section: the one named to result_choose_csv(), or else the first
 *
 * Any text may hold any bytes. The renderers escape it.
 */
#ifndef ROCM_LTTNG_RENDER_RESULT_H
#define ROCM_LTTNG_RENDER_RESULT_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>

#include "replay/base/error.h"
#include "tp/event.h"

enum output_format {
    OUTPUT_TEXT,
    OUTPUT_JSON,
    OUTPUT_CSV,
    OUTPUT_HTML,
};

/* How people see a value. Scripts always get the plain value. */
enum column_kind {
    COLUMN_TEXT,
    COLUMN_NAME,     /* Text that is shortened when the line is too long. */
    COLUMN_ID,       /* 1234 */
    COLUMN_TIME,     /* A timestamp in nanoseconds, with all its digits. */
    COLUMN_COUNT,    /* 1,234 */
    COLUMN_DURATION, /* 1.23 ms, from nanoseconds */
    COLUMN_BYTES,    /* 4.00 MiB */
    COLUMN_REAL,     /* 1.23 */
    COLUMN_PERCENT,  /* 12.3%, from a real between 0 and 100. HTML adds a bar. */
    COLUMN_RATE,     /* 1.23 GB/s, from a real in bytes per second */
    COLUMN_SQL,      /* A column of an SQL statement, whose values each have their own type. */
    COLUMN_KIND_MASK = 0xff,
};

/* Flags to combine with a kind, as in COLUMN_ID | NOT_IN_CSV. */
enum {
    NOT_IN_TEXT = 0x100 << OUTPUT_TEXT,
    NOT_IN_JSON = 0x100 << OUTPUT_JSON,
    NOT_IN_CSV = 0x100 << OUTPUT_CSV,
    COLUMN_OPTIONAL = 0x1000, /* In a row without a value, JSON leaves the key out. */
    COLUMN_MINOR = 0x2000,    /* HTML hides the column in a narrow window. */
    COLUMN_SIGNED = 0x4000,   /* People see a plus sign before a positive number. */
};

struct result_column {
    const char *key;     /* For JSON and CSV. NULL hides the column from them. */
    const char *heading; /* For text and HTML. NULL hides the column from them. */
    unsigned kind;       /* An `enum column_kind`, and any flags. */
};

/* One value. A NULL text and a real that is not finite count as having no value. */
struct cell {
    enum {
        CELL_EMPTY, /* "-" for people, null in JSON, and an empty field in CSV. */
        CELL_TEXT,
        CELL_HEX,    /* Text that stands for bytes, and is aligned like a number. */
        CELL_MARKUP, /* Our own HTML, which is not escaped again. */
        CELL_SIGNED,
        CELL_UNSIGNED,
        CELL_REAL,
        CELL_FLAG,
    } type;
    union {
        const char *text;
        int64_t number;
        uint64_t count;
        double real;
    };
};

/* clang-format off */

#define CELL_MAKER(name, type, ...) \
    static inline struct cell cell_of_##name(type value) { return __VA_ARGS__; }
CELL_MAKER(text, const char *, (struct cell){value ? CELL_TEXT : CELL_EMPTY, {.text = value}})
CELL_MAKER(signed, int64_t, (struct cell){CELL_SIGNED, {.number = value}})
CELL_MAKER(unsigned, uint64_t, (struct cell){CELL_UNSIGNED, {.count = value}})
CELL_MAKER(real, double, (struct cell){isfinite(value) ? CELL_REAL : CELL_EMPTY, {.real = value}})
CELL_MAKER(flag, bool, (struct cell){CELL_FLAG, {.number = value}})
CELL_MAKER(cell, struct cell, value)

/* Makes a cell from a string, an integer, a double, a bool or a cell. */
#define CELL(value)                                                                       \
    _Generic((value), char *: cell_of_text, const char *: cell_of_text,                   \
             void *: cell_of_text, unsigned long: cell_of_unsigned, double: cell_of_real, \
             float: cell_of_real, bool: cell_of_flag, struct cell: cell_of_cell,          \
             default: cell_of_signed)(value)
#define NO_CELL ((struct cell){CELL_EMPTY, {0}})
/* The value is evaluated only if the condition holds. */
#define CELL_IF(condition, value) ((condition) ? CELL(value) : NO_CELL)

/* Applies CELL() to each of up to 40 arguments. Each CELLS_SCAN lets one more be expanded. */
#define CELLS(...) CELLS_SCAN3(CELLS_SCAN3(CELLS_SCAN3(CELLS_STEP(__VA_ARGS__))))
#define CELLS_SCAN3(...) CELLS_SCAN2(CELLS_SCAN2(CELLS_SCAN2(__VA_ARGS__)))
#define CELLS_SCAN2(...) CELLS_SCAN(CELLS_SCAN(CELLS_SCAN(__VA_ARGS__)))
#define CELLS_SCAN(...) __VA_ARGS__
#define CELLS_STEP(value, ...) CELL(value) __VA_OPT__(, CELLS_AGAIN CELLS_CALL (__VA_ARGS__))
#define CELLS_AGAIN() CELLS_STEP
#define CELLS_CALL ()

/* clang-format on */

/* A rank, pid, agent or other id. It has no value if it is EVENT_UNKNOWN. */
static inline struct cell cell_of_id(int64_t id)
{
    return CELL_IF(id != EVENT_UNKNOWN, id);
}

struct result;

/* Borrows the stream. Nothing is printed until there is something to print. */
struct result *result_open(FILE *stream, enum output_format format);
/* Ends whatever is still open, and frees the result. */
void result_close(struct result *result);

enum output_format result_format(const struct result *result);
bool result_is_text(const struct result *result);
/* True for text and HTML. */
bool result_is_for_people(const struct result *result);
/* True once a field, section, object or list has been given. */
bool result_has_begun(const struct result *result);
/* True once a write to the stream has failed. An endless output should then stop. */
bool result_has_write_error(const struct result *result);

/* Text no longer shortens the cells of a COLUMN_NAME. */
void result_keep_names_whole(struct result *result);
/* Text prints nothing from now on: for --quiet, or when a file goes to standard output. */
void result_mute_text(struct result *result);
bool result_is_muted(const struct result *result);
/* Names the section that CSV prints. Call it before that section, or any other, begins. */
void result_choose_csv(struct result *result, const char *key);

/* A sentence on a line of its own. It also ends the table that the rows before it make. */
void result_line(struct result *result, const char *format, ...) PRINTF_LIKE(2);
/* The same after a blank line, to head the rows that follow. One section may have many. */
void result_heading(struct result *result, const char *format, ...) PRINTF_LIKE(2);
void result_blank_line(struct result *result);

/*
 * Begins a section, whose key and columns are borrowed until its result_end(). A field, object,
 * list or section that follows one of its rows belongs to that row. Text leaves out a table that
 * has no row, and a column that has no value in its table.
 */
void result_section(struct result *result, const char *key, const struct result_column *columns,
                    unsigned count);
#define RESULT_SECTION(result, key, columns) \
    result_section(result, key, columns, sizeof(columns) / sizeof *(columns))

/*
 * Directly after result_section(), this makes text and HTML show only the columns with these keys,
 * which have spaces between them, in that order. NULL changes nothing.
 */
void result_show_columns(struct result *result, const char *keys);

/* Takes one value for each column. The texts need to last only until it returns. */
void result_row(struct result *result, const struct cell *cells, unsigned count);
#define RESULT_ROW(result, ...)                                           \
    do {                                                                  \
        const struct cell row_[] = {CELLS(__VA_ARGS__)};                  \
        result_row(result, row_, (unsigned)(sizeof row_ / sizeof *row_)); \
    } while (0)

/* A single value. Within a list, the key is NULL. */
void result_field(struct result *result, const char *key, struct cell cell);
#define RESULT_FIELD(result, key, value) result_field(result, key, CELL(value))

void result_object(struct result *result, const char *key);
void result_list(struct result *result, const char *key);

/* Ends the innermost section, object or list. */
void result_end(struct result *result);

/* Writes the field `status`, which every JSON document has. */
void result_status(struct result *result, const char *status);
/* Ends the document with the status "failed" and the error, unless it already has a status. */
void result_failure(struct result *result, const struct error *error);

/* These make texts that last until the next row, field or sentence has been written. */
const char *result_printf(struct result *result, const char *format, ...) PRINTF_LIKE(2);
/* Takes over a text from g_malloc(), which may be NULL. */
const char *result_take(struct result *result, char *text);
/* For HTML: a text, escaped and cut to `limit` characters, and a cell of markup made from such. */
const char *result_escape(struct result *result, const char *text, size_t limit);
struct cell result_markup(struct result *result, const char *format, ...) PRINTF_LIKE(2);

/* For HTML: the CSS class of the bars in the rows that follow. It is borrowed. */
void result_bar_class(struct result *result, const char *class);

#endif
