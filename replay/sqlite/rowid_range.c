#include "replay/sqlite/rowid_range.h"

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

int rowid_range_measure(sqlite3 *db, const char *table, struct rowid_range *rowids,
                        struct error *error)
{
    rowids->first = 1;
    if (!rowids->exist)
        return count_rows(db, table, rowids, error);
    struct btree *tree = btree_open(vfs_file_of(db), rowids->root);
    find_ends(tree, rowids);
    btree_close(tree);
    return 0;
}

void rowid_range_note_damage(const struct rowid_range *rowids, const char *label,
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

bool rowid_range_is_dense(const struct rowid_range *rowids, sqlite3 *db)
{
    const struct vfs_file *vfs = vfs_file_of(db);
    return (uint64_t)rowids->last - (uint64_t)rowids->first <=
           rows_max(vfs, MAX(vfs->pages, vfs->stated_pages));
}
