/*
 * A SQLite VFS that puts temporary files in a folder of our choice. Without it, the only ways to
 * choose that folder would affect every connection of the process.
 */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_TEMP_VFS_H
#define ROCM_LTTNG_ANALYSIS_QUERY_TEMP_VFS_H

#include <sqlite3.h>

/* Borrows the folder. Pass the result's `zName` to sqlite3_open_v2(). */
sqlite3_vfs *temp_vfs_create(const char *folder);
/* Call it after the connections that use it have been closed. */
void temp_vfs_destroy(sqlite3_vfs *vfs);

#endif
