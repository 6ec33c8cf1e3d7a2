/* Row id to object. A direct-mapped front answers most look-ups without a call into GLib. */
#ifndef ROCM_LTTNG_BASE_ID_MAP_H
#define ROCM_LTTNG_BASE_ID_MAP_H

#include <glib.h>
#include <stdint.h>

enum {
    ID_MAP_FRONT = 256
};

/* Starts zeroed. Look-ups may overlap with each other, but not with id_map_add(). */
struct id_map {
    struct {
        int64_t id;
        void *object;
    } front[ID_MAP_FRONT];
    GHashTable *all; /* Owned, with the objects. */
};

/* Returns a zeroed object of `size` bytes, which the map owns. It replaces any with that id. */
void *id_map_add(struct id_map *map, int64_t id, size_t size);

void id_map_clear(struct id_map *map);

static inline void *id_map_find(const struct id_map *map, int64_t id)
{
    size_t slot = (uint64_t)id % ID_MAP_FRONT;
    if (map->front[slot].id == id || !map->front[slot].object)
        return map->front[slot].object;
    return g_hash_table_lookup(map->all, &id);
}

#endif
