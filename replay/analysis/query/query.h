/*
 * Runs one SQL statement over all the inputs. The rows and columns that it needs are loaded into a
 * temporary SQLite database, which beyond a fixed cache lives in files that have no name.
 */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_QUERY_H
#define ROCM_LTTNG_ANALYSIS_QUERY_QUERY_H

#include "replay/analysis/analysis.h"
#include "replay/analysis/query/query_needs.h"
#include "replay/render/result.h"

struct query;

/* Borrows the needs and the settings. NULL on failure. */
struct query *query_open(const struct query_needs *needs, const struct read_settings *settings,
                         struct error *error);
void query_close(struct query *query);

/* It loads the tables. If it has no channels, the statement needs nothing from the inputs. */
struct analysis query_analysis(struct query *query);

/* Ends the loading, and writes the statement's rows as the section `rows`. */
int query_run(struct query *query, const char *sql, struct result *result, struct error *error);

#endif
