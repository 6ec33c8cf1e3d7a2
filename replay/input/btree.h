/*
 * Finds rowids in a table's pages. SQLite says only that a table is damaged; the keys in the pages
 * above the damage say where it ends.
 */
#ifndef ROCM_LTTNG_INPUT_BTREE_H
#define ROCM_LTTNG_INPUT_BTREE_H

#include "replay/input/snapshot.h"

/* The rowids that belong under one page, and those that it has. */
struct leaf {
    int64_t first, last;
    const int64_t *rowids; /* Borrowed until the next call; ascending. */
    unsigned count;
    bool is_flawed; /* It may have had others. */
    uint64_t bytes; /* Of its rows. */
};

struct btree;

struct btree *btree_open(struct snapshot *snapshot, uint32_t root);
void btree_close(struct btree *tree);

/* Where SQLite would look for a rowid, which is always from the leaf's `first` to its `last`. */
struct leaf btree_find(struct btree *tree, int64_t rowid);

#endif
