/* A run's small tables, in memory: what its process, thread, agent, track and counter keys mean. */
#ifndef ROCM_LTTNG_ROCPD_CATALOG_H
#define ROCM_LTTNG_ROCPD_CATALOG_H

#include "replay/input/rocpd/rocpd_schema.h"

struct catalog_agent {
    int32_t number; /* Among the agents of its type. */
    const char *type;
};

struct catalog_counter {
    struct db_value agent_id;
    const char *name;
    const char *location; /* Such as "xcc=0, instance=3", for a counter that is streamed. */
};

/* Starts zeroed. Read-only once it is filled, so any thread may use it. */
struct catalog {
    struct rocpd_run *run;    /* Borrowed. */
    struct string_pool *pool; /* Borrowed. */
    GStringChunk *texts;      /* Owned: the texts below that the pool had no room for. */
    const char *guid, *writer, *schema_version;
    bool keys_are_os_ids;
    bool is_whole[ROCPD_KIND_COUNT]; /* The table is there, and undamaged. */
    struct origin origin;
    struct id_map pids, tids; /* Of int64_t. */
    struct id_map agents, counters;
    unsigned gpus;
    int32_t last_gpu;
};

/* Clear the catalog whether or not this fails. */
int catalog_read(struct catalog *catalog, sqlite3 *db, struct rocpd_run *run,
                 struct string_pool *pool, struct error *error);
void catalog_clear(struct catalog *catalog);

/* Each gives EVENT_UNKNOWN for a NULL key, and for one that dangles, which is counted. */
int32_t catalog_pid(const struct catalog *catalog, const struct db_value *key,
                    struct read_stats *stats);
int64_t catalog_tid(const struct catalog *catalog, const struct db_value *key,
                    struct read_stats *stats);
const struct catalog_agent *catalog_agent(const struct catalog *catalog, const struct db_value *key,
                                          struct read_stats *stats);

/* The number of the run's GPU, if it is known to have just one; else EVENT_UNKNOWN. */
static inline int32_t catalog_only_gpu(const struct catalog *catalog)
{
    return catalog->gpus == 1 && catalog->is_whole[TABLE_info_agent] ? catalog->last_gpu
                                                                     : EVENT_UNKNOWN;
}

/* Returns a sample's track. If there is none, that is counted, and its values are NULL. */
const struct track_row *catalog_track(const struct catalog *catalog, const union rocpd_row *sample,
                                      struct read_stats *stats);

#endif
