/* Writes the rows of a compiled statement to a result, as they come. */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_QUERY_ROWS_H
#define ROCM_LTTNG_ANALYSIS_QUERY_QUERY_ROWS_H

#include <sqlite3.h>

#include "replay/render/result.h"

/* Returns SQLITE_DONE, the code of the failed step, or SQLITE_ROW if the output has failed. */
int query_rows_write(sqlite3_stmt *statement, struct result *result);

#endif
