/*
 * Divides tables into ranges of rowids. A partition is one worker's task, and its blocks are the
 * units that a filter can skip. Both depend only on the file, never on the number of workers.
 */
#ifndef ROCM_LTTNG_SQLITE_PARTITION_H
#define ROCM_LTTNG_SQLITE_PARTITION_H

#include "replay/sqlite/db_file.h"

enum {
    PARTITION_ROWS = 1 << 16,
    PARTITION_BLOCKS = 16,
};

/* A partition or a block. Both rowids are included. */
struct table_range {
    const struct db_table *table;
    int64_t first, last;
};

/* Appends a table's partitions to an array of ranges. Returns about how many rows they hold. */
unsigned long partition_table(const struct db_table *table, sqlite3 *db, GArray *partitions);

/* Returns the number of blocks. */
unsigned partition_blocks(const struct table_range *partition,
                          struct table_range blocks[static PARTITION_BLOCKS]);

#endif
