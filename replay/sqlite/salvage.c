/*
 * While rowids follow one another, SQLite is trusted. At a hole, an error or an early end, the
 * table's pages say which rowid should come next, and the query starts again from there.
 */
#include "replay/sqlite/salvage.h"

#include <inttypes.h>

#include "replay/sqlite/btree.h"

enum {
    /* With its pointer. */
    ROW_SIZE_MIN = 6
};

static uint64_t rows_max(const struct snapshot *snapshot, uint32_t pages)
{
    return (uint64_t)pages * snapshot->page_size / ROW_SIZE_MIN;
}

static int count_rows(sqlite3 *db, const char *table, struct rowids *rowids, struct error *error)
{
    g_autoptr(sqlite3_stmt) all =
        database_prepare(db, error, "SELECT 1 FROM \"%w\" NOT INDEXED", table);
    if (!all)
        return -1;
    const struct snapshot *snapshot = vfs_file_of(db);
    int status;
    while ((status = sqlite3_step(all)) == SQLITE_ROW) {
        /* Only pages that lead to one another can give so many. */
        if ((uint64_t)++rowids->last > rows_max(snapshot, snapshot->pages)) {
            rowids->last = 0;
            rowids->lack_start = rowids->lack_end = true;
            return 0;
        }
    }
    rowids->lack_end = status != SQLITE_DONE;
    return status == SQLITE_DONE || database_is_damage(status) ? 0 : database_fail(db, error);
}

static void find_ends(struct btree *tree, struct rowids *rowids)
{
    struct leaf leaf = btree_find(tree, INT64_MIN);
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

/* A generated column of that name would run the file's own expression. */
static bool hides_rowid(sqlite3 *db, const char *table)
{
    g_autoptr(sqlite3_stmt) list =
        database_prepare(db, &(struct error){0}, "PRAGMA table_xinfo(\"%w\")", table);
    while (list && sqlite3_step(list) == SQLITE_ROW) {
        if (sqlite3_stricmp((const char *)sqlite3_column_text(list, 1), "_rowid_") == 0)
            return true;
    }
    return !list;
}

int salvage_measure(const struct probe *probe, const char *table, struct rowids *rowids,
                    struct error *error)
{
    *rowids = (struct rowids){.first = 1, .root = probe_root_page(probe, table)};
    g_autoptr(sqlite3_stmt) key = NULL;
    if (!hides_rowid(probe->db, table))
        key = database_prepare(probe->db, &(struct error){0}, "SELECT _rowid_ FROM \"%w\"", table);
    if (!key)
        return count_rows(probe->db, table, rowids, error);
    rowids->exist = true;
    rowids->are_ids = sqlite3_stricmp(sqlite3_column_name(key, 0), "id") == 0;
    struct btree *tree = btree_open(vfs_file_of(probe->db), rowids->root);
    find_ends(tree, rowids);
    btree_close(tree);
    return 0;
}

void salvage_note_ends(const struct rowids *rowids, const char *label, struct read_stats *stats)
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
    if (salvage->stats)
        read_stats_fault(salvage->stats, "its %s table is damaged: some rows cannot be counted",
                         salvage->label);
}

static void pass(struct salvage *salvage, int64_t until)
{
    if (until >= salvage->last)
        salvage->is_done = true;
    salvage->next = salvage->is_done ? salvage->last : until + 1;
}

/* Rowids say how many rows were there only if the file had room for a row for each. */
static void lose(struct salvage *salvage, int64_t until)
{
    const struct snapshot *snapshot = vfs_file_of(sqlite3_db_handle(salvage->query));
    uint64_t span = (uint64_t)salvage->rowids->last - (uint64_t)salvage->rowids->first;
    uint64_t rows = (uint64_t)MIN(until, salvage->last) - (uint64_t)salvage->next + 1;
    if (rows != 1 && span > rows_max(snapshot, MAX(snapshot->pages, snapshot->stated_pages)))
        note_uncounted(salvage);
    else if (salvage->stats)
        read_stats_reject_many(salvage->stats, salvage->label, REJECTED_unreadable, salvage->next,
                               rows);
    salvage->has_lost = true;
    pass(salvage, until);
}

/* Moves on to the first rowid that the pages have. */
static void seek(struct salvage *salvage)
{
    if (!salvage->tree)
        salvage->tree =
            btree_open(vfs_file_of(sqlite3_db_handle(salvage->query)), salvage->rowids->root);
    while (!salvage->is_done) {
        struct leaf leaf = btree_find(salvage->tree, salvage->next);
        unsigned low = leaf_search(&leaf, salvage->next);
        if (low < leaf.count && leaf.rowids[low] == salvage->next)
            return;
        (leaf.is_flawed ? lose : pass)(salvage,
                                       low < leaf.count ? leaf.rowids[low] - 1 : leaf.last);
    }
}

bool salvage_admit_odd(struct salvage *salvage, int64_t rowid)
{
    if (salvage->rowids->exist && rowid != salvage->next)
        seek(salvage);
    if (salvage->is_done || (salvage->rowids->exist && rowid != salvage->next))
        return false;
    pass(salvage, salvage->next);
    return true;
}

int salvage_resume(struct salvage *salvage, int status, struct error *error)
{
    bool is_damage = database_is_damage(status);
    if (salvage->is_started && !is_damage && status != SQLITE_ROW && status != SQLITE_DONE)
        return database_fail(sqlite3_db_handle(salvage->query), error);
    salvage->is_done |= salvage->next > salvage->last;
    if (salvage->is_started && !salvage->is_done) {
        salvage->has_stumbled |= is_damage;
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
        if (salvage->has_stumbled && !salvage->has_lost)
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
        if (status == SQLITE_ROW) {
            if (salvage_admit(salvage, salvage->rowids->exist
                                           ? sqlite3_column_int64(salvage->query, 0)
                                           : salvage->next))
                return 1;
            status = SQLITE_CORRUPT;
        }
        status = salvage_resume(salvage, status, error);
        if (status <= 0)
            return status;
    }
}
