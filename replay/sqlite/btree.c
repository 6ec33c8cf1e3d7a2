/* The layout is that of section 1.6 of https://sqlite.org/fileformat2.html. */
#include "replay/sqlite/btree.h"

#include <stdlib.h>
#include <string.h>

#include "replay/base/numbers.h"

enum {
    DEPTH_MAX = 20, /* As in SQLite. */
    TYPE_INTERIOR = 5,
    TYPE_LEAF = 13,
    FILE_HEADER = 100,
    READ_AHEAD = 64 << 10,
    INTERIOR_PAGES_KEPT = 31,
    SLACK = 32, /* Three varints may run past the end of a damaged page. */
};

G_STATIC_ASSERT(DEPTH_MAX <= INTERIOR_PAGES_KEPT);

struct btree_page {
    uint32_t number;
    bool is_leaf, is_flawed;
    unsigned count, capacity;
    uint64_t bytes;
    int64_t *keys;            /* Owned. A leaf's are sorted. */
    struct btree_cell *cells; /* Owned: one more than the keys. */
    unsigned child;           /* The one that was followed last. */
};

struct btree {
    struct vfs_file *vfs; /* Borrowed. */
    uint32_t root;
    uint32_t first_read, pages_read;                  /* The pages in `bytes`. */
    struct btree_page latest;                         /* The leaf that was parsed last. */
    struct btree_page interiors[INTERIOR_PAGES_KEPT]; /* By depth, or else by page number. */
    bool is_random_access;
    uint8_t bytes[];
};

struct btree *btree_open(struct vfs_file *vfs, uint32_t root)
{
    struct btree *tree = g_malloc(sizeof *tree + READ_AHEAD + SLACK);
    *tree = (struct btree){vfs, .root = root};
    return tree;
}

void btree_expect_random_access(struct btree *tree)
{
    tree->is_random_access = true;
}

static void page_clear(struct btree_page *page)
{
    g_free(page->keys);
    g_free(page->cells);
}

void btree_close(struct btree *tree)
{
    if (!tree)
        return;
    for (unsigned i = 0; i < INTERIOR_PAGES_KEPT; i++)
        page_clear(&tree->interiors[i]);
    page_clear(&tree->latest);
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
    return ORDER(a, b);
}

/* Returns NULL unless the page is among those that were read last. */
static const uint8_t *bytes_of(const struct btree *tree, uint32_t number)
{
    uint32_t index = number - tree->first_read;
    return index < tree->pages_read ? tree->bytes + (size_t)index * tree->vfs->page_size : NULL;
}

/* Lists the cells that `count` pointers lead to. Each caller gives a constant as `is_leaf`. */
static inline __attribute__((always_inline)) void list_cells(struct btree_page *page, bool is_leaf,
                                                             const uint8_t *bytes, size_t size,
                                                             const uint8_t *pointers, size_t count)
{
    /* The loop works on local copies, which the compiler can keep in registers. */
    int64_t *keys = page->keys;
    struct btree_cell *cells = page->cells;
    const uint8_t *end = pointers + 2 * count;
    size_t cells_at = (size_t)(end - bytes);
    size_t found = 0;
    uint64_t total = 0;
    bool is_flawed = false;
    for (int64_t before = 0; pointers < end; pointers += 2) {
        size_t offset = read_be16(pointers);
        if (G_UNLIKELY(offset - cells_at >= size - cells_at)) {
            is_flawed = true;
            continue;
        }
        const uint8_t *at = bytes + offset + (is_leaf ? 0 : 4);
        uint64_t record_size = is_leaf ? read_varint(&at) : 0;
        int64_t key = (int64_t)read_varint(&at);
        if (G_UNLIKELY(key <= before) && found > 0)
            is_flawed = true;
        total += (uint32_t)record_size;
        cells[found] =
            (struct btree_cell){is_leaf ? (uint32_t)(at - bytes) : read_be32(bytes + offset),
                                (uint32_t)MIN(record_size, UINT32_MAX)};
        keys[found++] = before = key;
    }
    page->is_leaf = is_leaf;
    page->is_flawed = is_flawed;
    page->count = (unsigned)found;
    page->bytes = total;
}

/*
 * Reads a page, and with it up to `pages` - 1 that follow it in the file. A page that is not a
 * table's page is treated as a flawed leaf with no rows.
 */
static void load(struct btree *tree, struct btree_page *page, uint32_t number, unsigned pages)
{
    size_t size = tree->vfs->page_size;
    *page = (struct btree_page){
        number, true, true, .capacity = page->capacity, .keys = page->keys, .cells = page->cells};
    if (!bytes_of(tree, number)) {
        tree->first_read = number;
        tree->pages_read = vfs_read_pages(tree->vfs, number, pages, tree->bytes);
        memset(tree->bytes + tree->pages_read * size, 0, SLACK);
    }
    const uint8_t *bytes = bytes_of(tree, number);
    const uint8_t *head = bytes ? bytes + (number == 1 ? FILE_HEADER : 0) : NULL;
    if (!head || (head[0] != TYPE_LEAF && head[0] != TYPE_INTERIOR))
        return;
    const uint8_t *pointers = head + (head[0] == TYPE_LEAF ? 8 : 12);
    size_t count = read_be16(head + 3);
    size_t cells_at = (size_t)(pointers - bytes) + 2 * count;
    if (cells_at > size || (count == 0 && number != tree->root))
        return;

    if (count >= page->capacity) {
        page->capacity = (unsigned)count + 1;
        page->keys = g_renew(int64_t, page->keys, page->capacity);
        page->cells = g_renew(struct btree_cell, page->cells, page->capacity);
    }
    if (head[0] == TYPE_LEAF)
        list_cells(page, true, bytes, size, pointers, count);
    else
        list_cells(page, false, bytes, size, pointers, count);
    page->cells[page->count].place = read_be32(head + 8);
    if (page->is_leaf && page->is_flawed)
        qsort(page->keys, page->count, sizeof *page->keys, compare_keys);
}

/* Returns a parsed page, which is valid until the next call. `pages` is as for load(). */
static struct btree_page *get_page(struct btree *tree, uint32_t number, unsigned depth,
                                   unsigned pages)
{
    struct btree_page *kept =
        &tree->interiors[tree->is_random_access ? number % INTERIOR_PAGES_KEPT : depth];
    if (kept->number == number)
        return kept;
    if (tree->latest.number != number)
        load(tree, &tree->latest, number, pages);
    if (tree->latest.is_leaf)
        return &tree->latest;
    struct btree_page spare = *kept;
    *kept = tree->latest;
    tree->latest = spare;
    tree->latest.number = 0;
    return kept;
}

/* Returns how many of a page's children, from the current one on, are neighbours in the file. */
static unsigned count_neighbours(const struct btree *tree, const struct btree_page *page)
{
    const struct btree_cell *cells = page->cells + page->child;
    unsigned count = 1;
    while (page->child + count <= page->count && (count + 1) * tree->vfs->page_size <= READ_AHEAD &&
           cells[count].place == cells[0].place + count)
        count++;
    return count;
}

static unsigned descend(const struct btree_page *page, int64_t rowid, struct btree_leaf *leaf)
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
    return low;
}

struct btree_leaf btree_find(struct btree *tree, int64_t rowid)
{
    struct btree_leaf leaf = {.first = INT64_MIN, .last = INT64_MAX};
    uint32_t number = tree->root;
    unsigned pages = 1;
    for (unsigned depth = 0; number && depth < DEPTH_MAX; depth++) {
        struct btree_page *page = get_page(tree, number, depth, pages);
        leaf.is_flawed |= page->is_flawed ||
                          (page->count > 0 &&
                           (page->keys[0] < leaf.first || page->keys[page->count - 1] > leaf.last));
        if (!page->is_leaf) {
            unsigned before = page->child;
            page->child = descend(page, rowid, &leaf);
            number = page->cells[page->child].place;
            /* Only a scan reads ahead. */
            pages = page->child == before + 1 && !bytes_of(tree, number)
                        ? count_neighbours(tree, page)
                        : 1;
            continue;
        }
        leaf.bytes = page->bytes;
        leaf.rowids = page->keys;
        leaf.count = page->count;
        leaf.page = leaf.is_flawed ? NULL : bytes_of(tree, number);
        leaf.cells = page->cells;
        for (; leaf.count > 0 && leaf.rowids[0] < leaf.first; leaf.count--)
            leaf.rowids++;
        while (leaf.count > 0 && leaf.rowids[leaf.count - 1] > leaf.last)
            leaf.count--;
        return leaf;
    }
    leaf.is_flawed = true;
    return leaf;
}
