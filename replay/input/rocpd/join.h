/* Turns parked rows, which arrive grouped by event, into events, and accounts for every row. */
#ifndef ROCM_LTTNG_ROCPD_JOIN_H
#define ROCM_LTTNG_ROCPD_JOIN_H

#include "replay/input/rocpd/catalog.h"
#include "replay/order/sorter.h"

/* All borrowed. The first three may be shared with other joins that run at the same time. */
struct join_setting {
    const struct schema *schema;
    const struct catalog *catalogs; /* One for each run. */
    struct progress *progress;
    int64_t boottime_lead_ns;
    sqlite3 *db;
    struct feed *feed;
    struct census *census;
};

struct join;

struct join *join_create(const struct join_setting *setting);
void join_destroy(struct join *join);

/* The merge must yield whole events. */
int join_rows(struct join *join, struct merge *rows, struct error *error);

#endif
