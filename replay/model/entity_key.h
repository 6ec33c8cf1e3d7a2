/* A hash key for the things that belong to one process of one run: threads, queues, addresses. */
#ifndef ROCM_LTTNG_MODEL_ENTITY_KEY_H
#define ROCM_LTTNG_MODEL_ENTITY_KEY_H

#include <glib.h>
#include <stdint.h>

struct entity_key {
    uint32_t run;
    int32_t pid;
    int32_t kind; /* The caller gives this and the members below their meaning. */
    int32_t agent;
    int64_t number;
};

/* A table of objects that each start with a `struct entity_key`, and that `destroy` frees. */
GHashTable *entity_table_new(GDestroyNotify destroy);

/* Finds the object with this key, or adds a zeroed one of `size` bytes. */
void *entity_table_get(GHashTable *table, const struct entity_key *entity, size_t size);

#endif
