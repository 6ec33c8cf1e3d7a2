/* Finds the pages in a database's -wal or -journal file that belong to its last commit. */
#ifndef ROCM_LTTNG_SQLITE_WAL_H
#define ROCM_LTTNG_SQLITE_WAL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Read-only once it is made. */
struct wal {
    GHashTable *offsets; /* Owned: from a page's number to its offset in that file. */
    uint32_t page_size;
    int64_t pages;      /* The database's size at that commit, or -1 if the file has no commit. */
    bool is_unfinished; /* A later transaction was begun, or cannot be read. */
    bool is_log;        /* It is a -wal file, and not a -journal. */
    uint8_t salt[8];
};

/*
 * `file` is the open -wal or -journal, and `page_size` is the database's. Connections to one
 * database share the result.
 */
struct wal *wal_get(int file, bool is_log, uint32_t page_size);
void wal_put(struct wal *wal);

/* False once a writer has begun to reuse the log. */
bool wal_is_current(const struct wal *wal, int file);

/* SQLite's files are big-endian. */
static inline uint32_t read_be32(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static inline bool is_page_size(uint32_t size)
{
    return size >= 512 && size <= 65536 && (size & (size - 1)) == 0;
}

#endif
