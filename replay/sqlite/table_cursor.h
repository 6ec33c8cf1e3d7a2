/*
 * Scans a table in stored order, or finds single rows, and yields the values that its specification
 * lists. The page decoder reads what it can, and SQLite reads the rest with the same result. In a
 * damaged table it yields every row that can still be reached, and no file can make it loop.
 */
#ifndef ROCM_LTTNG_SQLITE_TABLE_CURSOR_H
#define ROCM_LTTNG_SQLITE_TABLE_CURSOR_H

#include "replay/sqlite/db_file.h"

struct table_cursor;

/*
 * Borrows both. Values outside the mask `wanted` read as NULL, at no cost. It scans all the rows.
 */
struct table_cursor *table_cursor_open(struct db_worker *worker, const struct db_table *table,
                                       uint32_t wanted);
void table_cursor_close(struct table_cursor *cursor);

typedef struct table_cursor table_cursor;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table_cursor, table_cursor_close)

/* Cuts the texts of the rows that it scans from now on to this many bytes. */
void table_cursor_limit_texts(struct table_cursor *cursor, size_t limit);

/* Scans these rowids instead, both included. A table without rowids can only be scanned whole. */
void table_cursor_seek(struct table_cursor *cursor, int64_t first, int64_t last);

/*
 * Returns the next row, which is borrowed until the next call. Rows that cannot be read are counted
 * in the worker's statistics. Returns NULL at the end, and on failure, which marks the worker.
 */
const void *table_cursor_next(struct table_cursor *cursor);

/* The same for all the rows that were read together. They lie `width` values apart, up to `end`. */
const struct db_value *table_cursor_next_batch(struct table_cursor *cursor,
                                               const struct db_value **end, size_t *width);

/* Returns the row with that rowid, or NULL. It sets `*is_damaged` if the row cannot be read. */
const struct db_value *table_cursor_find(struct table_cursor *cursor, int64_t rowid,
                                         bool *is_damaged);

/* Mixes some integers of the table's first row into a hash. The table may be NULL. */
uint64_t table_hash_first_row(sqlite3 *db, const struct db_table *table, uint32_t wanted,
                              uint64_t hash);

#endif
