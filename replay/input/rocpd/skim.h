/*
 * Reads a few numbers of each row straight from the pages, several times as fast as SQLite. It
 * stops at anything out of the ordinary, and leaves that to SQLite.
 */
#ifndef ROCM_LTTNG_ROCPD_SKIM_H
#define ROCM_LTTNG_ROCPD_SKIM_H

#include "replay/input/rocpd/scan.h"

/* Visits rows from `*next` to before `last`, and moves `*next` past them. It may visit none. */
int skim_rows(sqlite3 *db, const struct scan *scan, int64_t *next, int64_t last,
              struct error *error);

#endif
