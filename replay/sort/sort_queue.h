/*
 * The external sort for one thread: add records, seal the queue, and read them back in the order of
 * their keys. Records with equal keys keep their order. Memory is fixed.
 */
#ifndef ROCM_LTTNG_SORT_SORT_QUEUE_H
#define ROCM_LTTNG_SORT_SORT_QUEUE_H

#include "replay/sort/sorter.h"

struct sort_queue;

/* Borrows `progress`. */
struct sort_queue *sort_queue_create(const char *temp_dir, struct progress *progress);
void sort_queue_destroy(struct sort_queue *queue);

/* Write a record of at most RECORD_SIZE_MAX bytes into the room, and then commit it up to `end`. */
uint8_t *sort_queue_room(struct sort_queue *queue);
int sort_queue_commit(struct sort_queue *queue, const struct sort_key *key, const void *end,
                      struct error *error);

/*
 * Ends the adding, and starts to read from the first record. Call it again to read again. Unless
 * `phase` is NULL, the reading is shown as that phase of the progress, and can be cancelled.
 */
int sort_queue_seal(struct sort_queue *queue, const char *phase, struct error *error);

/* Returns 1 with a record that is valid until the next call, 0 at the end, or -1. */
int sort_queue_next(struct sort_queue *queue, const struct record **record, struct error *error);

/* Once sealed: opens a further reader, as sorter_merge() does. */
struct merge *sort_queue_merge(struct sort_queue *queue, const struct sort_key *from,
                               const struct sort_key *until);

#endif
