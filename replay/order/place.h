/* A hash key for the things that belong to one process of one run: threads, queues, addresses. */
#ifndef ROCM_LTTNG_ORDER_PLACE_H
#define ROCM_LTTNG_ORDER_PLACE_H

#include <glib.h>
#include <stdint.h>

struct place {
    uint32_t run;
    int32_t pid;
    int32_t kind; /* The user's own, as are the members below. */
    int32_t agent;
    int64_t number;
};

/* A table of objects that each start with their `struct place`. It frees them with `destroy`. */
GHashTable *place_table_new(GDestroyNotify destroy);

/* Finds the object at a place, or adds a zeroed one of `size` bytes. */
void *place_table_get(GHashTable *table, const struct place *place, size_t size);

#endif
