#include "replay/sqlite/partition.h"

#include "replay/sqlite/btree.h"

enum {
    /* After this many partitions their span doubles, so that scattered rowids do not get one each.
     */
    PARTITIONS_PER_SPAN = 256
};

/* Skips a gap in the rowids, such as the one before each further process's rows in an RPD file. */
static int64_t next_rowid(struct btree *tree, int64_t rowid)
{
    struct btree_leaf leaf = btree_find(tree, rowid);
    if (leaf.count > 0 && leaf.rowids[leaf.count - 1] < rowid && leaf.last < INT64_MAX)
        leaf = btree_find(tree, leaf.last + 1);
    unsigned index = leaf_search(&leaf, rowid);
    return index < leaf.count ? leaf.rowids[index] : leaf.last;
}

unsigned long partition_table(const struct db_table *table, sqlite3 *db, GArray *partitions)
{
    const struct rowid_range *rowids = &table->rowids;
    struct btree *tree = btree_open(vfs_file_of(db), rowids->root);
    struct table_range part = {table, rowids->first, rowids->last};
    unsigned long rows = 0;
    for (uint64_t span = PARTITION_ROWS, count = 1; part.first <= rowids->last; count++) {
        int64_t rowid =
            rowids->exist ? MIN(next_rowid(tree, part.first), rowids->last) : rowids->last;
        bool is_last = (uint64_t)rowids->last - (uint64_t)rowid < span;
        part.last = is_last ? rowids->last : rowid + (int64_t)span - 1;
        g_array_append_val(partitions, part);
        rows += MIN((uint64_t)part.last - (uint64_t)part.first, PARTITION_ROWS - 1) + 1;
        if (is_last)
            break;
        part.first = part.last + 1;
        if (count % PARTITIONS_PER_SPAN == 0 && span < INT64_MAX / 2)
            span *= 2;
    }
    btree_close(tree);
    return rows;
}

unsigned partition_blocks(const struct table_range *partition,
                          struct table_range blocks[static PARTITION_BLOCKS])
{
    uint64_t span = (uint64_t)partition->last - (uint64_t)partition->first;
    uint64_t step = MAX(PARTITION_ROWS - 1, span) / PARTITION_BLOCKS;
    struct table_range rest = *partition;
    for (unsigned i = 0;; i++) {
        blocks[i] = rest;
        if (!rest.table->rowids.exist || (uint64_t)rest.last - (uint64_t)rest.first <= step)
            return i + 1;
        blocks[i].last = (int64_t)((uint64_t)rest.first + step);
        rest.first = blocks[i].last + 1;
    }
}
