/*
 * Turns RPD's rows into events. An operation finds its call only through api_ops, so there are two
 * joins. The first groups rows by operation, and moves each group behind its call in the second.
 */
#ifndef ROCM_LTTNG_RPD_RPD_EVENTS_H
#define ROCM_LTTNG_RPD_RPD_EVENTS_H

#include "replay/input/rpd/rpd_columns.h"
#include "replay/input/synthetic_info.h"
#include "replay/sqlite/sort_join.h"

/* The context of both handlers. All but `infos` is borrowed. */
struct rpd_load {
    const struct load *load;
    struct string_pool *pool;
    const struct db_table *names, *args; /* The string tables, or NULL. */
    struct sort_join *by_call;
    bool grids_count_items; /* Grids are in work-items, for every call. Most are in workgroups. */
    struct synthetic_info *infos[WORKERS_MAX]; /* The second handler makes them. */
};

join_key_function rpd_join_key;
#define RPD_KEY_VALUES(kind)                          \
    (DB_BIT(rpd_api, id) | DB_BIT(rpd_api, _rowid_) | \
     ((kind) == RPD_TABLE_stackframe ? DB_BIT(rpd_stackframe, depth) : 0))

extern const struct join_handler rpd_operation_handler, rpd_call_handler;

#endif
