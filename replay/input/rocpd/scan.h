/* Reads a table's rows in stored order, whichever of the wanted columns it has. */
#ifndef ROCM_LTTNG_ROCPD_SCAN_H
#define ROCM_LTTNG_ROCPD_SCAN_H

#include "replay/base/id_map.h"
#include "replay/input/rocpd/schema.h"

/* The row is borrowed for the call. A failure ends the scan. */
typedef int row_function(void *context, const union row *row, struct error *error);

struct scan {
    const struct table *table; /* NULL reads as an empty table. */
    row_function *visit;
    void *context;
    struct read_stats *stats;    /* May be NULL. It hears of the rows that cannot be read. */
    uint32_t unread;             /* A mask of CELL_BIT(): these read as NULL, at no cost. */
    const struct id_map *tracks; /* Of `struct track_row`; may be NULL. */
};

int scan_table(sqlite3 *db, const struct scan *scan, struct error *error);

/* The same, from one rowid to another, both included. A table without rowids is read whole. */
int scan_rows(sqlite3 *db, const struct scan *scan, int64_t first, int64_t last,
              struct error *error);

#endif
