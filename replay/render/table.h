/* Rows for people or for scripts: aligned with units, as CSV, or as JSON. */
#ifndef ROCM_LTTNG_RENDER_TABLE_H
#define ROCM_LTTNG_RENDER_TABLE_H

#include <json.h>
#include <stdint.h>

#include "replay/base/error.h"

enum output_format {
    OUTPUT_TEXT,
    OUTPUT_JSON,
    OUTPUT_CSV,
};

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

/* Scripts get the plain value; people get it rounded and with its unit. */
enum column_kind {
    COLUMN_TEXT,     /* .text: any bytes. NULL is "no value". */
    COLUMN_NAME,     /* .text, which is shortened for people. */
    COLUMN_ID,       /* .number */
    COLUMN_COUNT,    /* .number: 1,234 */
    COLUMN_DURATION, /* .number of nanoseconds: 1.23 ms */
    COLUMN_BYTES,    /* .number: 4.00 MiB */
    COLUMN_REAL,     /* .real. NaN is "no value". */
    COLUMN_PERCENT,  /* .real from 0 to 100: 12.3% */
    COLUMN_RATE,     /* .real bytes a second: 1.23 GB/s */
};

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
