/* The first and the last rowid of a table, found in a way that works on a damaged one. */
#ifndef ROCM_LTTNG_SQLITE_ROWID_RANGE_H
#define ROCM_LTTNG_SQLITE_ROWID_RANGE_H

#include "replay/sqlite/database.h"

struct rowid_range {
    int64_t first, last; /* Empty if last < first. Without rowids, 1 and the number of rows. */
    bool exist;          /* The table has rowids, and `_rowid_` gives them. */
    bool lack_start, lack_end; /* Damage hides how many rows there were before, or after. */
    uint32_t root;             /* The table's root page. */
};

/* Completes a zeroed range whose `exist` and `root` are set. It is quick if there are rowids. */
int rowid_range_measure(sqlite3 *db, const char *table, struct rowid_range *rowids,
                        struct error *error);

/* Adds a fault if the table, which messages call `label`, has lost its start or its end. */
void rowid_range_note_damage(const struct rowid_range *rowids, const char *label,
                             struct read_stats *stats);

/* True if the rowids are dense enough that a gap between them gives the number of lost rows. */
bool rowid_range_is_dense(const struct rowid_range *rowids, sqlite3 *db);

#endif
