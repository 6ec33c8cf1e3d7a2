/* Turns the rows of each call, and of the operations that it launched, into events. */
#ifndef ROCM_LTTNG_RPD_JOIN_H
#define ROCM_LTTNG_RPD_JOIN_H

#include "replay/input/rpd/rows.h"
#include "replay/input/rpd/texts.h"
#include "replay/input/synthetic_info.h"

/* All borrowed. */
struct rpd_join_setting {
    sqlite3 *db;
    const struct rpd_table *names_table, *args_table; /* NULL where missing. */
    struct string_pool *pool;
    struct event_sink *sink;
    struct synthetic_info *info;
    struct progress *progress;
    uint32_t run;
    bool grids_count_items; /* For every call. Otherwise most count workgroups. */
};

/* For one thread. */
struct rpd_join;

struct rpd_join *rpd_join_create(const struct rpd_join_setting *setting);
void rpd_join_destroy(struct rpd_join *join);

/* Takes whole groups, after rpd_links_follow(). */
int rpd_join_rows(struct rpd_join *join, struct merge *rows, struct error *error);

#endif
