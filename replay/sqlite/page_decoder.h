/*
 * Decodes rows straight from a table's leaf pages, several times as fast as SQLite. It declines any
 * row that is damaged or needs an unusual conversion, and the caller then asks SQLite for that row.
 */
#ifndef ROCM_LTTNG_SQLITE_PAGE_DECODER_H
#define ROCM_LTTNG_SQLITE_PAGE_DECODER_H

#include "replay/sqlite/btree.h"
#include "replay/sqlite/db_value.h"

/* A column that is wanted, and where its value goes. */
struct column_read {
    struct db_value *value;
    int column; /* Negative for the rowid. */
    enum db_type type;
    bool is_real;    /* As in `struct db_column`. */
    char digits[20]; /* For an integer that is read as text. */
};

enum {
    PAGE_COLUMNS_MAX = 128
};

struct page_decoder {
    struct vfs_file *vfs;  /* Borrowed. */
    unsigned columns;      /* All the wanted columns are below this one. */
    unsigned defaults_end; /* As in `struct db_table`. */
    /* Owned: copies of the reads. Integers come first, then texts, then the rest. */
    struct column_read *reads, *texts, *rest, *end;
    uint8_t *overflow;      /* Owned: the current row, if it goes on in overflow pages. */
    uint64_t overflow_size; /* The bytes of the current row that are there, or 0. */
};

/* Returns false if the columns are beyond PAGE_COLUMNS_MAX. Clear the decoder either way. */
bool page_decoder_init(struct page_decoder *decoder, struct vfs_file *vfs,
                       const struct column_read *reads, unsigned count, unsigned defaults_end);
void page_decoder_clear(struct page_decoder *decoder);

/* Returns false if it declines the row. Texts last until the next call, or the next leaf. */
bool page_decode(struct page_decoder *decoder, const struct btree_leaf *leaf, unsigned index);

#endif
