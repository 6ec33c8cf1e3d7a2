/* Compiles a user's statement against the views, and lets it do nothing but read them. */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_STATEMENT_H
#define ROCM_LTTNG_ANALYSIS_QUERY_STATEMENT_H

#include <sqlite3.h>

#include "replay/base/error.h"

/* Adds the views that are SQL to a database that has the tables. Returns SQLite's code. */
int statement_add_views(sqlite3 *db);

/* From now on the connection can only read. NULL on failure. */
sqlite3_stmt *statement_compile(sqlite3 *db, const char *sql, struct error *error);

#endif
