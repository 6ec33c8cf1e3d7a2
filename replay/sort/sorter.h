/*
 * A stable external sort in fixed memory, for many writing threads. Input that is nearly sorted,
 * as profilers' tables are, is written once and read once.
 *
 * Add records through writers, flush the writers, seal the sorter, and then open merges. Code that
 * sorts on one thread can use the simpler sort_queue.h.
 */
#ifndef ROCM_LTTNG_SORT_SORTER_H
#define ROCM_LTTNG_SORT_SORTER_H

#include "replay/base/progress.h"
#include "replay/sort/merge.h"

struct sorter;

/* Buffers one thread's records, and stores each full buffer as a sorted run. */
struct sort_writer;

struct sorter *sorter_create(const char *temp_dir);
void sorter_destroy(struct sorter *sorter);

enum {
    /* More threads than this share the memory that this many would have. */
    SORTER_FULL_SHARES = 8,
    SORTER_BUCKETS = 4,
};

/*
 * Before the first write: shortens the runs if the threads that write would take too much memory.
 */
void sorter_expect_writers(struct sorter *sorter, unsigned writers);

struct sort_writer *sort_writer_create(void);
void sort_writer_destroy(struct sort_writer *writer);

/*
 * Points an empty writer at a sorter. Records with equal keys come out by `part`, then in the order
 * that they were added, so the result does not depend on which thread ran when. Use a part once.
 */
void sort_writer_begin(struct sort_writer *writer, struct sorter *sorter, uint32_t part);

/*
 * Sends the writer's further records to this bucket, and not to bucket 0. Each bucket is sorted and
 * merged apart from the others, and they share the sorter's memory.
 */
void sort_writer_choose_bucket(struct sort_writer *writer, unsigned bucket);

/* Where to write the next record, of at most RECORD_SIZE_MAX bytes. */
uint8_t *sort_writer_room(struct sort_writer *writer);
int sort_writer_commit(struct sort_writer *writer, const struct sort_key *key, const uint8_t *end,
                       struct error *error);
int sort_writer_flush(struct sort_writer *writer, struct error *error);

/* Before sealing: discards what the parts from `first_part` on have flushed. */
void sorter_drop(struct sorter *sorter, uint32_t first_part);

/* Ends the adding. If too many runs overlap for one merge, it merges groups of them first. */
int sorter_seal(struct sorter *sorter, unsigned workers, struct progress *progress,
                struct error *error);

uint64_t sorter_records(const struct sorter *sorter);

/* Once sealed: the most runs that a merge would have open at once. */
size_t sorter_width(const struct sorter *sorter);

/* A key with about `part` / `parts` of the records below it. The sorter must not be empty. */
struct sort_key sorter_quantile(const struct sorter *sorter, unsigned part, unsigned parts);

/* See merge_open(). The first reads bucket 0. Merges of one sorter may run at the same time. */
struct merge *sorter_merge(struct sorter *sorter, const struct sort_key *from,
                           const struct sort_key *until);
struct merge *sorter_merge_bucket(struct sorter *sorter, unsigned bucket);

#endif
