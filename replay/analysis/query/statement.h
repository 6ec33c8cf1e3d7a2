/* Compiles a user's statement against the views, and lets it do nothing but read them. */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_STATEMENT_H
#define ROCM_LTTNG_ANALYSIS_QUERY_STATEMENT_H

#include <sqlite3.h>

#include "replay/render/result.h"

/* Adds the views that are SQL to a database that has the tables. Returns SQLite's code. */
int statement_add_views(sqlite3 *db);

/* From now on the connection can only read. NULL on failure. */
sqlite3_stmt *statement_compile(sqlite3 *db, const char *sql, struct error *error);

/* Returns SQLITE_DONE, the code of the failed step, or SQLITE_ROW if the output has failed. */
int query_rows_write(sqlite3_stmt *statement, struct result *result);

#endif
