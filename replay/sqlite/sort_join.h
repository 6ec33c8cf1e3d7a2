/*
 * Joins tables that have no index and no dependable order. A first pass samples their keys, to find
 * the blocks of rows that are already in order, and puts the other blocks into an external sort. A
 * second pass merges both, checks the order of every row, and hands each worker whole groups of
 * rows in the order of their keys. If the samples have misled it, see `struct load`.
 *
 * Rows are in one group if their keys differ only in `minor`. Rows with equal keys keep the order
 * of their tables and rowids, so the result does not depend on the number of workers.
 *
 * Create a join, add its tables, then call sort_join_read() and sort_join_run().
 */
#ifndef ROCM_LTTNG_SQLITE_SORT_JOIN_H
#define ROCM_LTTNG_SQLITE_SORT_JOIN_H

#include "replay/sqlite/partition.h"

/* A key that is made from the rowid alone must rise with the rowid, read as unsigned. */
typedef void join_key_function(const struct db_table *table, const void *row, struct sort_key *key);

/* Lets a format leave rows out before they are sorted. It must count them in the statistics. */
struct join_filter {
    void *context;
    bool (*needs_block)(void *context, unsigned partition, unsigned index,
                        const struct table_range *block, struct read_stats *stats);
    bool (*needs_row)(void *context, const struct db_table *table, const void *row,
                      struct read_stats *stats);
};

/* A row that a handler gets. It is borrowed for the call. */
struct joined_row {
    struct sort_key key;
    const struct db_table *table;
    const struct db_value *values;
};

/* What takes the groups. Each worker has a state of its own, which `create` makes. */
struct join_handler {
    void *(*create)(void *context, struct db_worker *worker);
    void (*destroy)(void *state);
    int (*take_row)(void *state, const struct joined_row *row);
    void (*end_group)(void *state); /* It is also called before the first row. */
};

struct join_partition {
    struct table_range range;
    uint32_t wanted, key_values; /* As given to sort_join_add(). */
    uint32_t needed_blocks,
        ordered_blocks; /* A bit for each block that is kept, and that is in order. */
};

/* A format may read the members down to `rows`. */
struct sort_join {
    struct db_file *file;    /* Borrowed. */
    const struct load *load; /* Borrowed. */
    GArray *partitions;      /* Owned: of `struct join_partition`. */
    unsigned long rows;      /* About as many as they hold. */

    join_key_function *key_of;
    GMutex lock;     /* Guards `ordered` during the first pass. */
    GArray *ordered; /* Owned: a `struct sorted_run` for each ordered block, whose number is its
                        rank. */
    struct sorter *sorter;                    /* Owned. */
    struct sort_writer *writers[WORKERS_MAX]; /* Owned. */
    const struct join_filter *filter;

    /* While it runs. */
    const struct join_handler *handler;
    void *context, *states[WORKERS_MAX];
    struct sort_join *next;
    GArray *bounds; /* Owned: the keys between one task's range and the next. */
};

static inline struct join_partition *sort_join_partition(const struct sort_join *join, size_t index)
{
    return &g_array_index(join->partitions, struct join_partition, index);
}

/* Call db_file_connect() first. */
struct sort_join *sort_join_create(struct db_file *file, const struct load *load,
                                   join_key_function *key_of);
void sort_join_destroy(struct sort_join *join);

typedef struct sort_join sort_join;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sort_join, sort_join_destroy)

/*
 * The table may be NULL. Values outside the mask `wanted` read as NULL. Keys use only `key_values`.
 */
void sort_join_add(struct sort_join *join, const struct db_table *table, uint32_t wanted,
                   uint32_t key_values);

/* The filter may be NULL. It is borrowed until the join has run. */
int sort_join_read(struct sort_join *join, const struct join_filter *filter, struct error *error);

/*
 * Hands all the groups to the handler, which gives events to its worker's sink. It leaves the
 * sink's last task number unused. If `next` is not NULL, the handler gives rows to that join
 * instead, through sort_join_forward().
 */
int sort_join_run(struct sort_join *join, const struct join_handler *handler, void *context,
                  struct sort_join *next, struct error *error);
int sort_join_forward(struct sort_join *next, struct db_worker *worker, const struct sort_key *key,
                      const struct joined_row *row);

/* In place of reading and running: only widens the sinks' `extent`, from the columns of times. */
int sort_join_measure(struct sort_join *join, struct error *error);

#endif
