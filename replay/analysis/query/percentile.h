/* The aggregate SQL functions median(x) and percentile(x, p), in fixed memory. */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_PERCENTILE_H
#define ROCM_LTTNG_ANALYSIS_QUERY_PERCENTILE_H

#include <sqlite3.h>

#include "replay/input/run.h"

/* Borrows the settings, which may be NULL if no statement will run. Returns SQLite's code. */
int percentile_add_functions(sqlite3 *db, const struct read_settings *settings);

#endif
