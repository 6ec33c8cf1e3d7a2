/*
 * Bounds the work that a database can cause with long values that many rows share: through a key, a
 * column's default, or pages. Without it, a file of a few megabytes could take days.
 */
#ifndef ROCM_LTTNG_SQLITE_READ_BUDGET_H
#define ROCM_LTTNG_SQLITE_READ_BUDGET_H

#include "replay/sqlite/database.h"

enum {
    /* Real files repeat shorter values without limit. */
    READ_BUDGET_FREE_SIZE = 64 << 10
};

/* One for each open file. Any thread may spend it. */
struct read_budget {
    long kib_left; /* Atomic. */
};

struct read_budget read_budget_of(sqlite3 *db);

/*
 * What the connection's last `rows` rows have cost, if they gave `text_size` bytes: 0 if that is
 * usual. It sees the long values that SQLite had to pass, too. Call it once for those rows.
 */
uint64_t read_budget_cost(sqlite3 *db, unsigned rows, uint64_t text_size);

/* Fails once too much has been spent. */
int read_budget_spend(struct read_budget *budget, uint64_t cost, struct error *error);

#endif
