/* The layout is that of section 1.6 of https://sqlite.org/fileformat2.html. */
#include "replay/sqlite/btree.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEPTH_MAX = 20, /* As in SQLite. */
    TYPE_INTERIOR = 5,
    TYPE_LEAF = 13,
    FILE_HEADER = 100,
    SLACK = 32, /* Three varints may run past the end of a damaged page. */
};

struct btree_page {
    uint32_t number;
    bool is_leaf, is_flawed;
    unsigned count;
    uint64_t bytes;
    int64_t *keys;      /* Owned. A leaf's are sorted. */
    uint32_t *children; /* Owned: one more than the keys. For a leaf, where its cells are. */
};

struct btree {
    struct vfs_file *vfs; /* Borrowed. */
    uint32_t root;
    uint32_t loaded;                   /* The page in `bytes`. */
    struct btree_page path[DEPTH_MAX]; /* The page that was read last at each depth. */
    uint8_t bytes[];
};

struct btree *btree_open(struct vfs_file *vfs, uint32_t root)
{
    struct btree *tree = g_malloc0(sizeof *tree + vfs->page_size + SLACK);
    tree->vfs = vfs;
    tree->root = root;
    return tree;
}

void btree_close(struct btree *tree)
{
    for (unsigned i = 0; tree && i < DEPTH_MAX; i++) {
        g_free(tree->path[i].keys);
        g_free(tree->path[i].children);
    }
    g_free(tree);
}

static unsigned read_be16(const uint8_t *at)
{
    return (unsigned)at[0] << 8 | at[1];
}

static int compare_keys(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* A page that is not a table's page is treated as a flawed leaf with no rows. */
static void load(struct btree *tree, struct btree_page *page, uint32_t number)
{
    size_t size = tree->vfs->page_size;
    *page = (struct btree_page){number, true, true, 0, 0, page->keys, page->children};
    tree->loaded = number;
    const uint8_t *head = tree->bytes + (number == 1 ? FILE_HEADER : 0);
    if (!vfs_read_page(tree->vfs, number, tree->bytes) ||
        (head[0] != TYPE_LEAF && head[0] != TYPE_INTERIOR))
        return;
    const uint8_t *pointers = head + (head[0] == TYPE_LEAF ? 8 : 12);
    size_t count = read_be16(head + 3);
    size_t cells_at = (size_t)(pointers - tree->bytes) + 2 * count;
    if (cells_at > size || (count == 0 && number != tree->root))
        return;

    page->is_leaf = head[0] == TYPE_LEAF;
    page->is_flawed = false;
    page->keys = g_renew(int64_t, page->keys, count + 1);
    page->children = g_renew(uint32_t, page->children, count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t offset = read_be16(pointers + 2 * i);
        if (offset < cells_at || offset >= size) {
            page->is_flawed = true;
            continue;
        }
        const uint8_t *at = tree->bytes + offset;
        if (page->is_leaf) {
            page->children[page->count] = (uint32_t)offset;
            page->bytes += (uint32_t)read_varint(&at);
        } else {
            page->children[page->count] = read_be32(at);
            at += 4;
        }
        int64_t key = (int64_t)read_varint(&at);
        page->is_flawed |= page->count > 0 && key <= page->keys[page->count - 1];
        page->keys[page->count++] = key;
    }
    page->children[page->count] = read_be32(head + 8);
    if (page->is_leaf && page->is_flawed)
        qsort(page->keys, page->count, sizeof *page->keys, compare_keys);
}

static uint32_t descend(const struct btree_page *page, int64_t rowid, struct btree_leaf *leaf)
{
    unsigned low = 0;
    for (unsigned high = page->count; low < high;) {
        unsigned middle = (low + high - 1) / 2;
        if (page->keys[middle] < rowid) {
            leaf->first = MAX(leaf->first, page->keys[middle] + 1);
            low = middle + 1;
        } else {
            leaf->last = MIN(leaf->last, page->keys[middle]);
            high = middle;
        }
    }
    return page->children[low];
}

struct btree_leaf btree_find(struct btree *tree, int64_t rowid)
{
    struct btree_leaf leaf = {.first = INT64_MIN, .last = INT64_MAX};
    uint32_t number = tree->root;
    for (struct btree_page *page = tree->path; number && page < tree->path + DEPTH_MAX; page++) {
        if (page->number != number)
            load(tree, page, number);
        leaf.is_flawed |= page->is_flawed ||
                          (page->count > 0 &&
                           (page->keys[0] < leaf.first || page->keys[page->count - 1] > leaf.last));
        if (!page->is_leaf) {
            number = descend(page, rowid, &leaf);
            continue;
        }
        leaf.bytes = page->bytes;
        leaf.rowids = page->keys;
        leaf.count = page->count;
        leaf.page = !leaf.is_flawed && tree->loaded == number ? tree->bytes : NULL;
        leaf.offsets = page->children;
        for (; leaf.count > 0 && leaf.rowids[0] < leaf.first; leaf.count--)
            leaf.rowids++;
        while (leaf.count > 0 && leaf.rowids[leaf.count - 1] > leaf.last)
            leaf.count--;
        return leaf;
    }
    leaf.is_flawed = true;
    return leaf;
}
