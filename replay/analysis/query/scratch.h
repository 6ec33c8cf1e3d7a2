/*
 * A database that holds what one statement needs of all the inputs, and runs it. Beyond a fixed
 * cache it lives in files that have no name.
 */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_SCRATCH_H
#define ROCM_LTTNG_ANALYSIS_QUERY_SCRATCH_H

#include <sqlite3.h>

#include "replay/analysis/query/needs.h"
#include "replay/input/reader.h"

struct scratch;

/* Borrows the settings. Call it while nothing else uses SQLite. NULL on failure. */
struct scratch *scratch_open(const struct query_needs *needs, const struct read_settings *settings,
                             struct error *error);
void scratch_close(struct scratch *scratch);

/* Adds the rows of a loaded reader, whose node has this number among all. */
int scratch_fill(struct scratch *scratch, struct reader *reader, unsigned node_number,
                 struct error *error);

/* Ends the filling. The scratch owns the statement. NULL on failure. */
sqlite3_stmt *scratch_ask(struct scratch *scratch, const char *sql, struct error *error);

/* 1 with a row in the statement, 0 at the end, -1 on failure, as when the work is cancelled. */
int scratch_step(struct scratch *scratch, struct error *error);

#endif
