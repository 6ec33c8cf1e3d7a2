/* Opens an untrusted SQLite file so that nothing is written to it or beside it. */
#ifndef ROCM_LTTNG_INPUT_DATABASE_H
#define ROCM_LTTNG_INPUT_DATABASE_H

#include <glib.h>
#include <sqlite3.h>

#include "replay/base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* A connection for one thread at a time. NULL on failure. */
sqlite3 *database_connect(const char *path, struct error *error);

/* The format is sqlite3_mprintf()'s: write a name as "%w", in double quotes. NULL on failure. */
sqlite3_stmt *database_prepare(sqlite3 *db, struct error *error, const char *format, ...);

/* Puts the connection's last error into words. Returns -1. */
int database_fail(sqlite3 *db, struct error *error);

#endif
