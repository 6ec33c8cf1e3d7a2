/*
 * Reads sorted piles as one sorted sequence. A pile is opened only when its first key is due, so
 * memory and the cost per record depend on how many piles overlap, not on how many there are.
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

/* Promises that no other merge will want these keys, so that their piles are released once read. */
void merge_consume(struct merge *merge);

/* 1 with a record that is borrowed until the next call, 0 at the end, -1 on failure. */
int merge_next(struct merge *merge, const struct record **record, struct error *error);

/* The most piles that a merge of these would have open at once. */
size_t merge_width(const struct sorted_run *runs, size_t count);

#endif
