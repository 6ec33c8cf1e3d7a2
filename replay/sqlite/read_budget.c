#include "replay/sqlite/read_budget.h"

#include <urcu/uatomic.h>

#include "replay/sqlite/vfs.h"

enum {
    LEAST_MIB = 256,
    /* Each worker may read a long name once. */
    TIMES_THE_FILE = 16,
    /* Enough for a few look-ups in deep tables, with nothing in the cache. */
    PAGES_PER_ROW = 16,
};

struct read_budget read_budget_of(sqlite3 *db)
{
    const struct snapshot *snapshot = vfs_file_of(db);
    uint64_t size = (uint64_t)snapshot->pages * snapshot->page_size;
    return (struct read_budget){(long)(size * TIMES_THE_FILE >> 10) + (LEAST_MIB << 10)};
}

uint64_t read_budget_cost(sqlite3 *db, unsigned rows, uint64_t text_size)
{
    int pages = 0;
    int highest;
    sqlite3_db_status(db, SQLITE_DBSTATUS_CACHE_MISS, &pages, &highest, 1);
    uint64_t cost = text_size;
    if ((unsigned)pages > rows * PAGES_PER_ROW)
        cost = MAX(cost, (uint64_t)pages * vfs_file_of(db)->page_size);
    return cost > READ_BUDGET_FREE_SIZE ? cost : 0;
}

int read_budget_spend(struct read_budget *budget, uint64_t cost, struct error *error)
{
    if (cost == 0 || uatomic_sub_return(&budget->kib_left, (long)(cost >> 10)) >= 0)
        return 0;
    return fail(error, "its rows repeat long values, beyond %d MiB and %d times the file's size",
                LEAST_MIB, TIMES_THE_FILE);
}
