/*
 * Joins tables that have no index and no dependable order. It reads them once, on all the workers,
 * into an external sort, and then hands each worker whole groups of rows in the order of their
 * keys. Rows are in one group if their keys differ only in `minor`. Rows with equal keys keep the
 * order of their tables and rowids, so the result does not depend on the number of workers.
 *
 * Create a join, add its tables, then call sort_join_read() and sort_join_run().
 */
#ifndef ROCM_LTTNG_SQLITE_SORT_JOIN_H
#define ROCM_LTTNG_SQLITE_SORT_JOIN_H

#include "replay/sqlite/partition.h"

typedef struct sort_key join_key_function(const struct db_table *table, const void *row);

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
    struct db_value values[DB_ROW_VALUES_MAX];
};

/* What takes the groups. Each worker has a state of its own, which `create` makes. */
struct join_handler {
    void *(*create)(void *context, struct db_worker *worker);
    void (*destroy)(void *state);
    int (*take_row)(void *state, const struct joined_row *row);
    void (*end_group)(void *state); /* It is also called before the first row. */
};

/* A format may read the members down to `rows`. */
struct sort_join {
    struct db_file *file;    /* Borrowed. */
    const struct load *load; /* Borrowed. */
    GArray *partitions;      /* Owned: of `struct table_range`. */
    unsigned long rows;      /* About as many as they hold. */

    join_key_function *key_of;
    GArray *wanted;        /* Owned: for each partition, the mask of the values to read. */
    struct sorter *sorter; /* Owned. */
    struct sort_writer *writers[WORKERS_MAX]; /* Owned. */
    const struct join_filter *filter;

    /* While it runs. */
    const struct join_handler *handler;
    void *context, *states[WORKERS_MAX];
    struct sort_join *next;
    unsigned ranges;
};

/* Call db_file_connect() first. */
struct sort_join *sort_join_create(struct db_file *file, const struct load *load,
                                   join_key_function *key_of);
void sort_join_destroy(struct sort_join *join);

typedef struct sort_join sort_join;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sort_join, sort_join_destroy)

/* The table may be NULL. Values outside the mask `wanted` read as NULL. */
void sort_join_add(struct sort_join *join, const struct db_table *table, uint32_t wanted);

/* The filter may be NULL. */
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
