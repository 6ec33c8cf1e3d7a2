/*
 * Looks up strings and kernel names by id, on demand. Those tables can be far larger than memory
 * allows, and most of their rows are never used, so only what fits the pool is remembered, and a
 * few very long names.
 */
#ifndef ROCM_LTTNG_ROCPD_NAMES_H
#define ROCM_LTTNG_ROCPD_NAMES_H

#include "replay/base/id_map.h"
#include "replay/input/rocpd/schema.h"
#include "replay/model/string_pool.h"
#include "tp/event.h"

struct name {
    const char *text;     /* Clean, and cut to EVENT_NAME_MAX. */
    enum channel channel; /* Where the name leads if it is a category. */
    enum channel library; /* Where it leads if it is a function. */
    unsigned changes;     /* A mask of `enum text_change`. */
    bool is_missing;
    bool is_family; /* A category of several channels, of which `channel` is the main one. */
};

static inline enum channel name_channel(const struct name *category, const struct name *function)
{
    return G_UNLIKELY(category->is_family) && function->library != CHANNEL_region
               ? function->library
               : category->channel;
}

/* Holds a name that the pool has no room for. */
struct name_room {
    struct name name;
    char text[EVENT_NAME_MAX + 1];
};

/* For one thread. Set the first four members and zero the rest. */
struct names {
    sqlite3 *db;               /* Borrowed. */
    const struct table *table; /* Borrowed: of strings, categories or kernels, or NULL. */
    struct string_pool *pool;  /* Borrowed. */
    struct read_stats *stats;  /* Borrowed. */
    sqlite3_stmt *query;       /* Owned. */
    struct id_map known;
    struct id_map rowids; /* Only for a table whose id is not its key. */
    int64_t steps_wasted;
    unsigned long_names; /* Known ones that the pool had no room for. */
};

void names_clear(struct names *names);

const struct name *names_fetch(struct names *names, int64_t id, struct name_room *room,
                               struct error *error);

/* The result lasts as long as both `names` and the content of `room`. NULL on failure. */
static inline const struct name *names_find(struct names *names, int64_t id, struct name_room *room,
                                            struct error *error)
{
    const struct name *name = id_map_find(&names->known, id);
    return G_LIKELY(name) ? name : names_fetch(names, id, room, error);
}

#endif
