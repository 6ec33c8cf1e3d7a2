/*
 * Finds the leaf page of a table's b-tree that holds a rowid, without SQLite. The page decoder
 * reads rows from it. If it is damaged, the keys in the pages above it show which rowids are
 * affected.
 */
#ifndef ROCM_LTTNG_SQLITE_BTREE_H
#define ROCM_LTTNG_SQLITE_BTREE_H

#include "replay/sqlite/vfs.h"

struct btree_cell {
    uint32_t place; /* In a leaf, the offset of the row's record. Otherwise, a child's page. */
    uint32_t size;  /* Of the record. */
};

/* One leaf page. Its pointers are borrowed until the next btree_find(). */
struct btree_leaf {
    int64_t first, last;   /* The rowids that belong in this page. */
    const int64_t *rowids; /* Those that it has, in ascending order. */
    unsigned count;
    bool is_flawed;      /* It or a page above it is damaged, so rows may be missing. */
    uint64_t bytes;      /* The total size of its rows. */
    const uint8_t *page; /* NULL if it is flawed. A few bytes past its end may be read. */
    const struct btree_cell *cells; /* For each rowid. */
};

struct btree;

struct btree *btree_open(struct vfs_file *vfs, uint32_t root);
void btree_close(struct btree *tree);

/* From now on it keeps more of the interior pages than a scan needs. */
void btree_expect_random_access(struct btree *tree);

/* Returns the leaf in which SQLite would look for the rowid. Its range always has the rowid. */
struct btree_leaf btree_find(struct btree *tree, int64_t rowid);

/* Returns the index of the first rowid that is not below this one, or `count`. */
static inline unsigned leaf_search(const struct btree_leaf *leaf, int64_t rowid)
{
    unsigned low = 0;
    for (unsigned high = leaf->count; low < high;) {
        unsigned middle = (low + high) / 2;
        if (leaf->rowids[middle] < rowid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline uint64_t read_varint(const uint8_t **at)
{
    if (G_LIKELY(**at < 0x80))
        return *(*at)++;
    uint64_t value = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; i++) {
        uint8_t byte = *(*at)++;
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | *(*at)++;
}

#endif
