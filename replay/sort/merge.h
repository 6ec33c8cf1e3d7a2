/*
 * Merges sorted runs into one sorted sequence. A run is opened only when its first key is next, so
 * memory and the cost per record depend on how many runs overlap, not on how many there are.
 */
#ifndef ROCM_LTTNG_SORT_MERGE_H
#define ROCM_LTTNG_SORT_MERGE_H

#include "replay/sort/sorted_run.h"
#include "replay/sort/spill.h"

struct merge;

/* Yields the keys from `from` up to, but not including, `until`. Either may be NULL. */
struct merge *merge_open(struct spill *spill, const struct sorted_run *runs, size_t count,
                         const struct sort_key *from, const struct sort_key *until);
void merge_close(struct merge *merge);

/* Promises that no other merge will want these keys, so that their runs are released once read. */
void merge_consume(struct merge *merge);

/* Returns 1 with a record that is valid until the next call, 0 at the end, or -1. */
int merge_next(struct merge *merge, const struct record **record, struct error *error);

/* The most runs that a merge of these would have open at once. */
size_t merge_width(const struct sorted_run *runs, size_t count);

#endif
