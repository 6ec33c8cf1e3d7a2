/* Turns parked rows, which arrive grouped by event, into events, and accounts for every row. */
#ifndef ROCM_LTTNG_ROCPD_JOIN_H
#define ROCM_LTTNG_ROCPD_JOIN_H

#include "replay/input/rocpd/sieve.h"

/* All borrowed. The first four may be shared with other joins that run at the same time. */
struct join_setting {
    const struct schema *schema;
    const struct catalog *catalog;
    const struct sieve *sieve; /* May be NULL. */
    struct progress *progress;
    int64_t boottime_lead_ns;
    bool drops_args;
    uint32_t run;
    sqlite3 *db;
    struct event_sink *sink;
    struct read_stats *stats; /* The intake's. */
};

struct join;

struct join *join_create(const struct join_setting *setting);
void join_destroy(struct join *join);

/* The merge must yield whole events. */
int join_rows(struct join *join, struct merge *rows, struct error *error);

#endif
