/* Packs a row into a record of the external sort, and unpacks it. */
#ifndef ROCM_LTTNG_SQLITE_ROW_CODEC_H
#define ROCM_LTTNG_SQLITE_ROW_CODEC_H

#include "replay/sqlite/db_file.h"

enum {
    /* Longer than any text of an event, so that what is cut here is still marked as cut there. */
    ROW_CODEC_TEXT_MAX = 4 * EVENT_TEXT_MAX,
    /* A table that is sorted may have this many texts. */
    ROW_CODEC_TEXTS_MAX = 4,
};

G_STATIC_ASSERT(ROW_CODEC_TEXTS_MAX *ROW_CODEC_TEXT_MAX +
                    (DB_ROW_VALUES_MAX + 2) * VARINT_NUMBER_MAX <=
                RECORD_SIZE_MAX);

/* Returns the end of the record. A real is stored as the integer that has the same bits. */
static inline uint8_t *row_encode(uint8_t *at, const struct db_table *table,
                                  const struct db_value *row)
{
    const struct db_table_spec *spec = table->spec;
    at = varint_put(at, table->index);
    for (unsigned i = 0, count = spec->count; i < count; i++) {
        size_t size = MIN(row[i].size, ROW_CODEC_TEXT_MAX);
        at = spec->columns[i].type < DB_TEXT ? varint_put_signed(at, row[i].number)
             : size                          ? mempcpy(varint_put(at, size), row[i].text, size)
                                             : varint_put(at, 0);
    }
    return at;
}

/* Returns the row's table. Its texts are borrowed from the record. */
static inline const struct db_table *row_decode(const uint8_t *at, const struct db_file *file,
                                                struct db_value *row)
{
    const struct db_table *table = file->tables->pdata[varint_get(&at)];
    const struct db_table_spec *spec = table->spec;
    for (unsigned i = 0, count = spec->count; i < count; i++) {
        if (spec->columns[i].type < DB_TEXT) {
            row[i].number = varint_get_signed(&at);
        } else {
            row[i].size = varint_get(&at);
            row[i].text = (const char *)at;
            at += row[i].size;
        }
    }
    return table;
}

#endif
