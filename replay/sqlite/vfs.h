/*
 * A read-only SQLite VFS that shows a database as of its last commit. It takes no lock and cannot
 * write, so it works in a read-only folder and never blocks a writer.
 */
#ifndef ROCM_LTTNG_SQLITE_VFS_H
#define ROCM_LTTNG_SQLITE_VFS_H

#include <sqlite3.h>

#include "replay/sqlite/wal.h"

/* An open database file. Only the thread that has the connection may use it. */
struct vfs_file {
    sqlite3_file base;
    int file, companion;             /* Owned. The companion is the -wal or -journal file, or -1. */
    struct wal *wal;                 /* Owned; NULL without a companion. */
    uint32_t page_size, usable_size; /* The second leaves out a page's reserved bytes. */
    uint32_t pages, stated_pages;    /* The whole pages that there are, and the header's count. */
    bool uses_wal;                   /* It has a commit, in pages of the database's size. */
    bool is_utf8;
    bool has_changed; /* A read has failed because a writer changed the file. */
};

/* The name of the VFS. Open a file through it with `immutable=1`. */
const char *vfs_name(void);

/* Borrowed from a connection that uses that VFS. */
struct vfs_file *vfs_file_of(sqlite3 *db);

/* Pages count from 1. False if there is no such page, or it cannot be read. */
bool vfs_read_page(struct vfs_file *vfs, uint32_t page, uint8_t *bytes);

/* Reads up to `count` neighbouring pages at once, and returns how many. */
unsigned vfs_read_pages(struct vfs_file *vfs, uint32_t first, unsigned count, uint8_t *bytes);

/* True if another process is in the middle of a write, as its lock shows. */
bool vfs_has_writer(const struct vfs_file *vfs);

#endif
