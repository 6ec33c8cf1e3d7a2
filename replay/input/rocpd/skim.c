/* The layout of a record is that of section 2.1 of https://sqlite.org/fileformat2.html. */
#include "replay/input/rocpd/skim.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "replay/input/btree.h"

enum {
    COLUMNS_MAX = 64,
    TYPE_NULL = 0,
    TYPE_REAL = 7,
    TYPE_ZERO = 8,
    TYPE_ONE = 9,
    TYPE_FIRST_BLOB = 12,
};

struct skimmer {
    union row row;
    struct cell *rowid;
    unsigned columns; /* Up to the last that is wanted. */
    struct cell *cells[COLUMNS_MAX];
    bool is_real[COLUMNS_MAX];
};

static bool plan(struct skimmer *skimmer, const struct scan *scan)
{
    const struct table *table = scan->table;
    const struct table_spec *spec = &table_specs[table->kind];
    if (!table->rowids.are_ids || table->has_generated)
        return false;
    row_make_null(table->kind, &skimmer->row);
    for (unsigned i = 0; i < spec->count; i++) {
        const struct column *column = &spec->columns[i];
        if (scan->unread >> i & 1)
            continue;
        int at = table_find_column(table, column->name);
        if (column->type == CELL_T || column->type == CELL_O || at >= COLUMNS_MAX)
            return false;
        if (strcmp(column->name, "id") == 0) {
            skimmer->rowid = &skimmer->row.cells[i];
        } else if (at >= 0 && (column->type == CELL_R || !(table->real_columns >> at & 1))) {
            skimmer->cells[at] = &skimmer->row.cells[i];
            skimmer->is_real[at] = column->type == CELL_R;
            skimmer->columns = MAX(skimmer->columns, (unsigned)at + 1);
        } else if (at >= 0 || table_kind_is_timed(table->kind)) {
            /* A timed row's may come from another table. */
            return false;
        }
    }
    return true;
}

static inline bool read_cell(struct cell *cell, bool is_real, uint64_t type, const uint8_t *value,
                             uint64_t size)
{
    if (type > TYPE_ONE || (type == TYPE_REAL && !is_real))
        return false;
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    cell->number = size ? (int64_t)be64toh(bits) >> (64 - 8 * size)
                   : type == TYPE_NULL ? CELL_NULL
                                       : (int64_t)type - TYPE_ZERO;
    if (is_real && type != TYPE_REAL)
        cell->real = type == TYPE_NULL ? NAN : (double)cell->number;
    return true;
}

static inline bool read_record(struct skimmer *skimmer, struct record_bytes record)
{
    static const uint8_t sizes[TYPE_FIRST_BLOB] = {0, 1, 2, 3, 4, 6, 8, 8};
    const uint8_t *at = record.bytes;
    uint64_t head_size = read_varint(&at);
    if (head_size > record.size)
        return false;
    uint64_t offset = head_size;
    for (unsigned i = 0; i < skimmer->columns; i++) {
        if (at >= record.bytes + head_size)
            return false;
        uint64_t type = read_varint(&at);
        uint64_t size = type < TYPE_FIRST_BLOB ? sizes[type] : (type - TYPE_FIRST_BLOB) / 2;
        if (size > record.size - offset ||
            (skimmer->cells[i] &&
             !read_cell(skimmer->cells[i], skimmer->is_real[i], type, record.bytes + offset, size)))
            return false;
        offset += size;
    }
    return true;
}

/* 1 if the next leaf may follow. */
static int skim_leaf(struct skimmer *skimmer, const struct scan *scan, const struct leaf *leaf,
                     int64_t *next, int64_t last, struct error *error)
{
    if (!leaf->page)
        return 0;
    for (unsigned i = 0; i < leaf->count; i++) {
        if (leaf->rowids[i] < *next)
            continue;
        if (leaf->rowids[i] >= last || !read_record(skimmer, leaf_record(leaf, i)))
            return 0;
        *next = leaf->rowids[i] + 1;
        if (skimmer->rowid)
            skimmer->rowid->number = leaf->rowids[i];
        if (scan->visit(scan->context, &skimmer->row, error) < 0)
            return -1;
    }
    if (leaf->last >= last)
        return 0;
    *next = leaf->last + 1;
    return 1;
}

int skim_rows(sqlite3 *db, const struct scan *scan, int64_t *next, int64_t last,
              struct error *error)
{
    struct skimmer skimmer = {0};
    if (!plan(&skimmer, scan))
        return 0;
    struct btree *tree = btree_open(snapshot_of(db), scan->table->rowids.root);
    int status;
    do {
        struct leaf leaf = btree_find(tree, *next);
        status = skim_leaf(&skimmer, scan, &leaf, next, last, error);
    } while (status > 0);
    btree_close(tree);
    return status;
}
