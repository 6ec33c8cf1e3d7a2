/*
 * Reads every row of a SQLite table that can still be reached, and accounts for the rest. The
 * result depends only on the file and on the rowids asked for. It ends on any file, however bad.
 */
#ifndef ROCM_LTTNG_SQLITE_SALVAGE_H
#define ROCM_LTTNG_SQLITE_SALVAGE_H

#include "replay/input/probe.h"
#include "replay/model/read_stats.h"

/* Where a table's rows are. */
struct rowids {
    int64_t first, last; /* Empty if last < first. Without rowids, 1 and the number of rows. */
    bool exist;          /* `_rowid_` gives them. */
    bool are_ids;        /* The column `id` is another name for them. */
    bool lack_start, lack_end; /* Damage hides how many rows there were before, or after. */
    uint32_t root;
};

/* For one of the probe's tables, in place of min() and max(). Quick if it has rowids. */
int salvage_measure(const struct probe *probe, const char *table, struct rowids *rowids,
                    struct error *error);

/* Adds a fault if the table has lost its start or its end. `label` is its name in the census. */
void salvage_note_ends(const struct rowids *rowids, const char *label, struct read_stats *stats);

/* One pass over some of a table's rows. Set the members down to `last`, and zero the rest. */
struct salvage {
    sqlite3_stmt *query;         /* Borrowed. */
    const struct rowids *rowids; /* Borrowed. */
    const char *label;           /* Borrowed. */
    struct read_stats *stats;    /* Borrowed; may be NULL. */
    int64_t next, last;          /* The rowids to read, both included. */

    struct btree *tree; /* Owned. */
    int64_t tried;
    bool is_started, is_done, has_stumbled, has_lost;
};

void salvage_clear(struct salvage *salvage);

/*
 * In place of sqlite3_step(): 1 for a row, 0 at the end, -1 on a failure that is not damage. The
 * query must give each row once, in stored order, with its rowid first:
 *
 *     SELECT _rowid_, ... FROM "table" NOT INDEXED WHERE _rowid_ BETWEEN ?1 AND ?2
 *
 * Where there are no rowids, its first column may be anything, and it has no WHERE.
 */
int salvage_step(struct salvage *salvage, struct error *error);

/*
 * The same in two parts, for a query that hands its rows to an aggregate function. Run the query
 * for as long as salvage_resume() gives 1; it takes the last status of sqlite3_step(), or SQLITE_OK
 * at first. When salvage_admit() refuses a row, the function must raise SQLITE_CORRUPT.
 */
int salvage_resume(struct salvage *salvage, int status, struct error *error);

bool salvage_admit_odd(struct salvage *salvage, int64_t rowid);

static inline bool salvage_admit(struct salvage *salvage, int64_t rowid)
{
    if (G_UNLIKELY(rowid != salvage->next || rowid >= salvage->last))
        return salvage_admit_odd(salvage, rowid);
    salvage->next++;
    return true;
}

#endif
