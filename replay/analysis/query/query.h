/*
 * Runs one SQL statement over all the inputs. The rows and columns that it needs are loaded into a
 * temporary SQLite database, which beyond a fixed cache lives in files that have no name.
 */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_QUERY_H
#define ROCM_LTTNG_ANALYSIS_QUERY_QUERY_H

#include "replay/analysis/driver.h"
#include "replay/analysis/query/query_needs.h"
#include "replay/render/result.h"

struct query;

/* Borrows the needs, and a driver that is open. NULL on failure. */
struct query *query_open(const struct query_needs *needs, struct driver *driver,
                         bool is_to_be_saved, struct error *error);
void query_close(struct query *query);

/* Of `struct analysis`: they load the tables. There may be none. The caller unrefs the array. */
GArray *query_analyses(struct query *query);
int query_end_loading(struct query *query, struct error *error);

/* After that, these write the database as a SQLite file, and a statement's rows. */
int query_save(struct query *query, FILE *stream, struct error *error);
int query_run(struct query *query, const char *sql, struct result *result, struct error *error);

#endif
