/*
 * Finds rowids in a table's pages. SQLite says only that a table is damaged; the keys in the pages
 * above the damage say where it ends.
 */
#ifndef ROCM_LTTNG_SQLITE_BTREE_H
#define ROCM_LTTNG_SQLITE_BTREE_H

#include "replay/sqlite/vfs.h"

/* The rowids that belong under one page, and those that it has. */
struct leaf {
    int64_t first, last;
    const int64_t *rowids; /* Borrowed until the next call; ascending. */
    unsigned count;
    bool is_flawed; /* It may have had others. */
    uint64_t bytes; /* Of its rows. */

    /* For leaf_record(). Borrowed likewise; NULL if it is flawed. */
    const uint8_t *page;
    const uint32_t *offsets;
    uint32_t page_size;
};

struct btree;

struct btree *btree_open(struct snapshot *snapshot, uint32_t root);
void btree_close(struct btree *tree);

/* Where SQLite would look for a rowid, which is always from the leaf's `first` to its `last`. */
struct leaf btree_find(struct btree *tree, int64_t rowid);

/* The place of the first rowid that is not below this one, or `count`. */
static inline unsigned leaf_search(const struct leaf *leaf, int64_t rowid)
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
    for (unsigned i = 0; i < 8; i++) {
        uint8_t byte = *(*at)++;
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | *(*at)++;
}

/* It is safe to read a varint, or eight bytes, at its end. */
struct record_bytes {
    const uint8_t *bytes;
    uint64_t size;
};

/* As much of a row's record as is sure to be in the leaf's own page. */
static inline struct record_bytes leaf_record(const struct leaf *leaf, unsigned index)
{
    const uint8_t *at = leaf->page + leaf->offsets[index];
    uint64_t size = read_varint(&at);
    read_varint(&at);
    /* A page may reserve up to 255 bytes. The rest is SQLite's rule for overflow. */
    uint32_t usable = leaf->page_size - 255;
    if (size > usable - 35)
        size = (usable - 12) * 32 / 255 - 23;
    return (struct record_bytes){at,
                                 (uint64_t)(at - leaf->page) + size <= leaf->page_size ? size : 0};
}

#endif
