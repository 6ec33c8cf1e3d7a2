/* One section of a summary. Scripts get one table; people get one for each group of rows. */
#ifndef ROCM_LTTNG_CLI_SUMMARY_SHEET_H
#define ROCM_LTTNG_CLI_SUMMARY_SHEET_H

#include <glib.h>

#include "replay/render/table.h"

struct sheet {
    enum output_format format;
    json_object *document; /* Borrowed; for JSON. */
    bool shows_full_names;

    const char *key;
    const struct table_column *columns;
    unsigned count;
    GArray *values;      /* Owned: the rows in hand. */
    GStringChunk *texts; /* Owned. */
};

void sheet_begin(struct sheet *sheet, const char *key, const struct table_column *columns,
                 unsigned count);
void sheet_end(struct sheet *sheet);

/* For people only: a heading for the rows that follow. They see no column that is all empty. */
void sheet_group(struct sheet *sheet, const char *format, ...) PRINTF_LIKE(2);

void sheet_add(struct sheet *sheet, const union table_value *values, unsigned count);

#define SHEET_ADD(sheet, ...)                                  \
    sheet_add(sheet, (const union table_value[]){__VA_ARGS__}, \
              sizeof(const union table_value[]){__VA_ARGS__} / sizeof(union table_value))

#endif
