/* Opens an untrusted SQLite file so that nothing is written to it or beside it. */
#ifndef ROCM_LTTNG_SQLITE_DATABASE_H
#define ROCM_LTTNG_SQLITE_DATABASE_H

#include <glib.h>
#include <sqlite3.h>

#include "replay/model/read_stats.h"

enum {
    DB_VALUE_SIZE_MAX = 16 << 20
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Connects to the file as of its last commit, for one thread at a time. NULL on failure. */
sqlite3 *database_connect(const char *path, struct error *error);

/* Adds a fault if the file is cut short, or if its writer has not finished. */
void database_note_faults(sqlite3 *db, struct read_stats *stats);

/* True if a status of sqlite3_step() is the fault of one row or page, and others may be sound. */
static inline bool database_is_damage(int status)
{
    return status == SQLITE_CORRUPT || status == SQLITE_TOOBIG;
}

/* The format is sqlite3_mprintf()'s: write a name as "%w", in double quotes. NULL on failure. */
sqlite3_stmt *database_prepare(sqlite3 *db, struct error *error, const char *format, ...);

/* Puts the connection's last error into words. Returns -1. */
int database_fail(sqlite3 *db, struct error *error);

#endif
