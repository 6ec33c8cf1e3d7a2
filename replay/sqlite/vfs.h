/*
 * A SQLite file as of its last commit, for SQLite to read. It takes no lock and has no means to
 * write, so it works in any folder and never holds up a writer.
 */
#ifndef ROCM_LTTNG_SQLITE_VFS_H
#define ROCM_LTTNG_SQLITE_VFS_H

#include <sqlite3.h>

#include "replay/sqlite/wal.h"

/* For the thread that has the connection. */
struct snapshot {
    sqlite3_file base;
    int file, companion; /* Owned; the second may be -1. */
    struct wal *wal;     /* Owned; NULL without a companion. */
    uint32_t page_size;
    uint32_t pages;        /* Whole ones. */
    uint32_t stated_pages; /* What its header says. */
    bool has_changed;      /* A read has failed because of a writer. */
};

/* The name of the VFS. Open a file through it with `immutable=1`. */
const char *vfs_name(void);

/* Borrowed from a connection that uses that VFS. */
struct snapshot *vfs_file_of(sqlite3 *db);

/* Pages count from 1. False if there is no such page, or it cannot be read. */
bool vfs_read_page(struct snapshot *snapshot, uint32_t page, uint8_t *bytes);

/* True if another process is in the middle of a write, as its lock shows. */
bool vfs_has_writer(const struct snapshot *snapshot);

#endif
