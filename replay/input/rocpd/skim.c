/* The layout of a record is that of section 2.1 of https://sqlite.org/fileformat2.html. */
#include "replay/input/rocpd/skim.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "replay/input/rocpd/links.h"
#include "replay/sqlite/btree.h"

enum {
    COLUMNS_MAX = 64,
    LOOKUPS_MAX = 2,
    TYPE_NULL = 0,
    TYPE_REAL = 7,
    TYPE_ZERO = 8,
    TYPE_ONE = 9,
    TYPE_FIRST_BLOB = 12,
};

/* Which columns of a record go to which cells. */
struct picks {
    unsigned columns; /* Up to the last that is wanted. */
    struct cell *cells[COLUMNS_MAX];
    bool is_real[COLUMNS_MAX];
};

/* Replaces the key in a cell with the value that it leads to. */
struct lookup {
    struct cell *cell;
    struct picks picks;
    struct btree *tree; /* Owned. */
    struct leaf leaf;
};

struct skimmer {
    struct snapshot *snapshot;
    union row row;
    struct cell *rowid;
    struct picks picks;
    unsigned lookups_used;
    struct lookup lookups[LOOKUPS_MAX];
};

static bool pick(struct picks *picks, const struct table *table, const char *column,
                 enum cell_type type, struct cell *cell)
{
    int at = table_find_column(table, column);
    if (!table->rowids.are_ids || table->has_generated || at < 0 || at >= COLUMNS_MAX ||
        (type == CELL_N && table->real_columns >> at & 1))
        return false;
    picks->cells[at] = cell;
    picks->is_real[at] = type == CELL_R;
    picks->columns = MAX(picks->columns, (unsigned)at + 1);
    return true;
}

static bool plan_cell(struct skimmer *skimmer, const struct table *table,
                      const struct column *column, struct cell *cell)
{
    if (column->type == CELL_T || column->type == CELL_O)
        return false;
    if (strcmp(column->name, "id") == 0) {
        skimmer->rowid = cell;
        return true;
    }
    if (table_has_column(table, column->name))
        return pick(&skimmer->picks, table, column->name, column->type, cell);
    const struct link *link = link_find(table, column->name);
    if (!link)
        return !link_has_track(table);
    if (skimmer->lookups_used == LOOKUPS_MAX)
        return false;
    const struct table *target = table->siblings[link->kind];
    struct lookup *lookup = &skimmer->lookups[skimmer->lookups_used++];
    lookup->cell = cell;
    lookup->tree = btree_open(skimmer->snapshot, target->rowids.root);
    return pick(&skimmer->picks, table, link->key, CELL_N, cell) &&
           pick(&lookup->picks, target, link->value, CELL_N, cell);
}

static bool plan(struct skimmer *skimmer, const struct scan *scan)
{
    const struct table *table = scan->table;
    const struct table_spec *spec = &table_specs[table->kind];
    row_make_null(table->kind, &skimmer->row);
    for (unsigned i = 0; i < spec->count; i++) {
        if (!(scan->unread >> i & 1) &&
            !plan_cell(skimmer, table, &spec->columns[i], &skimmer->row.cells[i]))
            return false;
    }
    return table->rowids.are_ids;
}

static inline bool read_cell(struct cell *cell, bool is_real, uint64_t type, const uint8_t *value,
                             uint64_t size)
{
    if (type > TYPE_ONE || (type == TYPE_REAL && !is_real))
        return false;
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    cell->number = size                ? (int64_t)be64toh(bits) >> (64 - 8 * size)
                   : type == TYPE_NULL ? CELL_NULL
                                       : (int64_t)type - TYPE_ZERO;
    if (is_real && type != TYPE_REAL)
        cell->real = type == TYPE_NULL ? NAN : (double)cell->number;
    return true;
}

static inline bool read_record(const struct picks *picks, struct record_bytes record)
{
    static const uint8_t sizes[TYPE_FIRST_BLOB] = {0, 1, 2, 3, 4, 6, 8, 8};
    const uint8_t *at = record.bytes;
    uint64_t head_size = read_varint(&at);
    if (head_size > record.size)
        return false;
    uint64_t offset = head_size;
    for (unsigned i = 0; i < picks->columns; i++) {
        if (at >= record.bytes + head_size)
            return false;
        uint64_t type = read_varint(&at);
        uint64_t size = type < TYPE_FIRST_BLOB ? sizes[type] : (type - TYPE_FIRST_BLOB) / 2;
        if (size > record.size - offset ||
            (picks->cells[i] &&
             !read_cell(picks->cells[i], picks->is_real[i], type, record.bytes + offset, size)))
            return false;
        offset += size;
    }
    return true;
}

static bool look_up(struct lookup *lookup)
{
    int64_t id = lookup->cell->number;
    struct leaf *leaf = &lookup->leaf;
    if (!leaf->page || id < leaf->first || id > leaf->last)
        *leaf = btree_find(lookup->tree, id);
    unsigned at = leaf_search(leaf, id);
    return id != CELL_NULL && leaf->page && at < leaf->count && leaf->rowids[at] == id &&
           read_record(&lookup->picks, leaf_record(leaf, at));
}

static inline bool read_row(struct skimmer *skimmer, struct record_bytes record)
{
    bool is_plain = read_record(&skimmer->picks, record);
    for (unsigned i = 0; is_plain && i < skimmer->lookups_used; i++)
        is_plain = look_up(&skimmer->lookups[i]);
    return is_plain;
}

/* 1 if the next leaf may follow. */
static int skim_leaf(struct skimmer *skimmer, const struct scan *scan, const struct leaf *leaf,
                     int64_t *next, int64_t last, struct error *error)
{
    if (!leaf->page)
        return 0;
    for (unsigned i = leaf_search(leaf, *next); i < leaf->count; i++) {
        if (leaf->rowids[i] >= last || !read_row(skimmer, leaf_record(leaf, i)))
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
    struct skimmer skimmer = {.snapshot = vfs_file_of(db)};
    int status = plan(&skimmer, scan);
    struct btree *tree = btree_open(skimmer.snapshot, scan->table->rowids.root);
    while (status > 0) {
        struct leaf leaf = btree_find(tree, *next);
        status = skim_leaf(&skimmer, scan, &leaf, next, last, error);
    }
    btree_close(tree);
    for (unsigned i = 0; i < skimmer.lookups_used; i++)
        btree_close(skimmer.lookups[i].tree);
    return status;
}
