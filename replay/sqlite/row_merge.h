/*
 * Merges the rows of a sort-join in the order of their keys. Blocks that were already in order are
 * read straight from their tables, and the rest of the rows come from the external sort.
 */
#ifndef ROCM_LTTNG_SQLITE_ROW_MERGE_H
#define ROCM_LTTNG_SQLITE_ROW_MERGE_H

#include "replay/sqlite/sort_join.h"

struct row_merge;

/* Yields the keys from `from` up to, but not including, `until`. Either may be NULL. */
struct row_merge *row_merge_open(const struct sort_join *join, struct db_worker *worker,
                                 const struct sort_key *from, const struct sort_key *until);
void row_merge_close(struct row_merge *merge);

/*
 * Returns the row with the lowest key, which is borrowed until the merge advances past it. Returns
 * NULL at the end, and on failure, which marks the worker.
 */
const struct joined_row *row_merge_first(struct row_merge *merge);
void row_merge_advance(struct row_merge *merge);

#endif
