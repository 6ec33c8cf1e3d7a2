/*
 * Decodes rows straight from a table's leaf pages, several times as fast as SQLite. It declines any
 * row that is damaged or needs an unusual conversion, and the caller then asks SQLite for that row.
 *
 * A record's header gives the type and size of each column, and most rows of a table share a few
 * headers. So each header is parsed once, into a plan that says where the wanted values are.
 */
#ifndef ROCM_LTTNG_SQLITE_PAGE_DECODER_H
#define ROCM_LTTNG_SQLITE_PAGE_DECODER_H

#include "replay/sqlite/btree.h"
#include "replay/sqlite/db_value.h"

/* A column that is wanted, and where its value goes. */
struct column_read {
    unsigned value; /* Its index in the row. */
    int column;     /* Negative for the rowid. */
    enum db_type type;
    bool is_real; /* As in `struct db_column`. */
};

struct page_decoder;

/*
 * Borrows the file and the reads. `defaults_end` is as in `struct db_table`, and a row has `width`
 * values. Returns NULL if the table has too many columns.
 */
struct page_decoder *page_decoder_create(struct vfs_file *vfs, const struct column_read *reads,
                                         unsigned count, unsigned defaults_end, size_t width);
void page_decoder_destroy(struct page_decoder *decoder);

/*
 * Decodes up to `count` of a leaf's rows, at most DB_BATCH_ROWS, from `index` on, into `rows`.
 * Returns how many, which is 0 if it declines the first. Texts last until the next call, or the
 * next leaf. A row that needs overflow pages comes alone, and sets `overflow_size` to the number of
 * its bytes that were read.
 */
unsigned page_decode(struct page_decoder *decoder, const struct btree_leaf *leaf, unsigned index,
                     unsigned count, struct db_value *rows, uint64_t *overflow_size);

#endif
