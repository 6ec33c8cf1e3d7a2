/*
 * While rowids follow one another, SQLite is trusted. At a hole, an error or an early end, the
 * table's pages say which rowid should come next, and the query starts again from there.
 */
#include "replay/sqlite/salvage.h"

#include <inttypes.h>

#include "replay/sqlite/btree.h"

enum {
    /* The fewest bytes that a row takes in a page, with its cell pointer. */
    ROW_SIZE_MIN = 6
};

static uint64_t rows_max(const struct vfs_file *vfs, uint32_t pages)
{
    return (uint64_t)pages * vfs->page_size / ROW_SIZE_MIN;
}

static int count_rows(sqlite3 *db, const char *table, struct rowid_range *rowids,
                      struct error *error)
{
    g_autoptr(sqlite3_stmt) all =
        database_prepare(db, error, "SELECT 1 FROM \"%w\" NOT INDEXED", table);
    if (!all)
        return -1;
    const struct vfs_file *vfs = vfs_file_of(db);
    int status;
    while ((status = sqlite3_step(all)) == SQLITE_ROW) {
        /* Only pages that lead to one another can give so many. */
        if ((uint64_t)++rowids->last > rows_max(vfs, vfs->pages)) {
            rowids->last = 0;
            rowids->lack_start = rowids->lack_end = true;
            return 0;
        }
    }
    rowids->lack_end = status != SQLITE_DONE;
    return status == SQLITE_DONE || database_is_damage(status) ? 0 : database_fail(db, error);
}

static void find_ends(struct btree *tree, struct rowid_range *rowids)
{
    struct btree_leaf leaf = btree_find(tree, INT64_MIN);
    rowids->lack_start = leaf.is_flawed;
    if (leaf.count == 0 && leaf.last == INT64_MAX) {
        rowids->lack_end = leaf.is_flawed;
        return;
    }
    rowids->first = leaf.count ? leaf.rowids[0] : leaf.last + 1;
    leaf = btree_find(tree, INT64_MAX);
    rowids->lack_end = leaf.is_flawed;
    rowids->last = leaf.count ? leaf.rowids[leaf.count - 1] : MAX(leaf.first, INT64_MIN + 1) - 1;
}

int salvage_measure(sqlite3 *db, const char *table, struct rowid_range *rowids, struct error *error)
{
    rowids->first = 1;
    if (!rowids->exist)
        return count_rows(db, table, rowids, error);
    struct btree *tree = btree_open(vfs_file_of(db), rowids->root);
    find_ends(tree, rowids);
    btree_close(tree);
    return 0;
}

void salvage_note_ends(const struct rowid_range *rowids, const char *label,
                       struct read_stats *stats)
{
    if ((rowids->lack_start || rowids->lack_end) && rowids->last < rowids->first) {
        read_stats_fault(stats, "its %s table is lost, with an unknown number of rows", label);
        return;
    }
    if (rowids->lack_start)
        read_stats_fault(stats,
                         "its %s table is damaged: rows before %" PRId64 " cannot be counted",
                         label, rowids->first);
    if (rowids->lack_end)
        read_stats_fault(stats, "its %s table is damaged: rows after %" PRId64 " cannot be counted",
                         label, rowids->last);
}

void salvage_clear(struct salvage *salvage)
{
    g_clear_pointer(&salvage->tree, btree_close);
}

static void note_uncounted(const struct salvage *salvage)
{
    read_stats_fault(salvage->stats, "its %s table is damaged: some rows cannot be counted",
                     salvage->label);
}

static void skip_through(struct salvage *salvage, int64_t until)
{
    if (until >= salvage->last)
        salvage->is_done = true;
    salvage->next = salvage->is_done ? salvage->last : until + 1;
}

/* Reports rows as lost. Their rowids give their count, unless the rowids are too sparse. */
static void lose(struct salvage *salvage, int64_t until)
{
    const struct vfs_file *vfs = vfs_file_of(sqlite3_db_handle(salvage->query));
    uint64_t span = (uint64_t)salvage->rowids->last - (uint64_t)salvage->rowids->first;
    uint64_t rows = (uint64_t)MIN(until, salvage->last) - (uint64_t)salvage->next + 1;
    if (rows != 1 && span > rows_max(vfs, MAX(vfs->pages, vfs->stated_pages)))
        note_uncounted(salvage);
    else
        read_stats_reject_many(salvage->stats, salvage->label, REJECTED_unreadable, salvage->next,
                               rows);
    salvage->has_lost = true;
    skip_through(salvage, until);
}

/* Moves on to the first rowid that the pages have. */
static void seek(struct salvage *salvage)
{
    if (!salvage->tree)
        salvage->tree =
            btree_open(vfs_file_of(sqlite3_db_handle(salvage->query)), salvage->rowids->root);
    while (!salvage->is_done) {
        struct btree_leaf leaf = btree_find(salvage->tree, salvage->next);
        unsigned low = leaf_search(&leaf, salvage->next);
        if (low < leaf.count && leaf.rowids[low] == salvage->next)
            return;
        (leaf.is_flawed ? lose : skip_through)(salvage,
                                               low < leaf.count ? leaf.rowids[low] - 1 : leaf.last);
    }
}

/* Returns false if SQLite gave another row than the next one that the pages have. */
static bool accept_row(struct salvage *salvage)
{
    bool exist = salvage->rowids->exist;
    salvage->rowid = exist ? sqlite3_column_int64(salvage->query, 0) : salvage->next;
    if (salvage->rowid != salvage->next)
        seek(salvage);
    if (salvage->is_done || salvage->rowid != salvage->next)
        return false;
    skip_through(salvage, salvage->next);
    return true;
}

/* Starts the query at the next readable row, after a step that gave `status`. 0 at the end. */
static int restart(struct salvage *salvage, int status, struct error *error)
{
    bool is_damage = database_is_damage(status);
    if (salvage->is_started && !is_damage && status != SQLITE_DONE)
        return database_fail(sqlite3_db_handle(salvage->query), error);
    salvage->is_done |= salvage->next > salvage->last;
    if (salvage->is_started && !salvage->is_done) {
        salvage->has_met_damage |= is_damage;
        if (!salvage->rowids->exist) {
            lose(salvage, salvage->last);
        } else {
            seek(salvage);
            /* The row is there, and SQLite cannot read it. */
            if (!salvage->is_done && salvage->next == salvage->tried) {
                lose(salvage, salvage->next);
                seek(salvage);
            }
        }
    }
    sqlite3_reset(salvage->query);
    if (salvage->is_done) {
        if (salvage->has_met_damage && !salvage->has_lost)
            note_uncounted(salvage);
        return 0;
    }
    salvage->is_started = true;
    salvage->tried = salvage->next;
    sqlite3_bind_int64(salvage->query, 1, salvage->next);
    sqlite3_bind_int64(salvage->query, 2, salvage->last);
    return 1;
}

int salvage_step(struct salvage *salvage, struct error *error)
{
    for (;;) {
        int status =
            salvage->is_started && !salvage->is_done ? sqlite3_step(salvage->query) : SQLITE_DONE;
        if (status == SQLITE_ROW && accept_row(salvage))
            return 1;
        status = restart(salvage, status == SQLITE_ROW ? SQLITE_CORRUPT : status, error);
        if (status <= 0)
            return status;
    }
}
