/*
 * Reads, through SQLite, every row of a table that can still be reached, and reports the rest. The
 * result depends only on the file and on the rowids asked for. No file can make it loop.
 */
#ifndef ROCM_LTTNG_SQLITE_SALVAGE_H
#define ROCM_LTTNG_SQLITE_SALVAGE_H

#include "replay/sqlite/database.h"

struct rowid_range {
    int64_t first, last; /* Empty if last < first. Without rowids, 1 and the number of rows. */
    bool exist;          /* The table has rowids, and `_rowid_` gives them. */
    bool lack_start, lack_end; /* Damage hides how many rows there were before, or after. */
    uint32_t root;             /* The table's root page. */
};

/* Completes a zeroed range whose `exist` and `root` are set. It is quick if there are rowids. */
int salvage_measure(sqlite3 *db, const char *table, struct rowid_range *rowids,
                    struct error *error);

/* Adds a fault if the table, which messages call `label`, has lost its start or its end. */
void salvage_note_ends(const struct rowid_range *rowids, const char *label,
                       struct read_stats *stats);

/* One pass over some of a table's rows. Set the members down to `last`, and zero the rest. */
struct salvage {
    sqlite3_stmt *query;              /* Borrowed. */
    const struct rowid_range *rowids; /* Borrowed. */
    const char *label;                /* Borrowed. */
    struct read_stats *stats;         /* Borrowed. */
    int64_t next, last;               /* The rowids to read, both included. */

    struct btree *tree; /* Owned. */
    int64_t rowid;      /* Of the current row. Without rowids, the row's number. */
    int64_t tried;      /* Where the query was last started. */
    bool is_started, is_done, has_met_damage, has_lost;
};

void salvage_clear(struct salvage *salvage);

/*
 * Returns 1 for a row, 0 at the end, and -1 on a failure that is not damage. The
 * query must give each row once, in stored order, with its rowid first:
 *
 *     SELECT _rowid_, ... FROM "table" NOT INDEXED WHERE _rowid_ BETWEEN ?1 AND ?2
 *
 * Where there are no rowids, its first column may be anything, and it has no WHERE.
 */
int salvage_step(struct salvage *salvage, struct error *error);

#endif
