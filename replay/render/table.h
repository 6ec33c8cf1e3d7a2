/* Rows for people or for scripts: aligned with units, as CSV, or as JSON. */
#ifndef ROCM_LTTNG_RENDER_TABLE_H
#define ROCM_LTTNG_RENDER_TABLE_H

#include <json.h>
#include <stdint.h>

#include "replay/render/result.h"

#define FORMAT_OPTION                                                    \
    {                                                                    \
        "format", 0, "FORMAT", "Print text, json or csv. Default: text." \
    }
#define JSON_OPTION                                   \
    {                                                 \
        "json", 0, NULL, "The same as --format json." \
    }

/* Takes the values of --format and of --json, which is short for one of them. Both may be NULL. */
int output_format_parse(const char *format, const char *json, enum output_format *result,
                        struct error *error);

/* "No value" among numbers. It prints as "-", as an empty CSV field and as null. */
#define TABLE_NO_NUMBER INT64_MIN

struct table_column {
    const char *key;     /* For JSON and CSV. */
    const char *heading; /* For people; NULL hides the column from them. */
    enum column_kind kind;
};

union table_value {
    const char *text;
    int64_t number;
    double real;
};

struct table_rows;

/* Borrows the columns. */
struct table_rows *table_create(const struct table_column *columns, unsigned count);
void table_destroy(struct table_rows *table);

/* Copies one value for each column. */
void table_add(struct table_rows *table, const union table_value *values);
unsigned table_length(const struct table_rows *table);

/* To standard output, with a row of headings or of keys first. */
void table_print_text(const struct table_rows *table);
void table_print_csv(const struct table_rows *table);

/* Adds an array with an object for each row. */
void table_document(const struct table_rows *table, json_object *object, const char *key);

#endif
