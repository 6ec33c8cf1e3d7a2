/* A map from row ids to objects. A direct-mapped cache answers most look-ups without GLib. */
#ifndef ROCM_LTTNG_BASE_ID_MAP_H
#define ROCM_LTTNG_BASE_ID_MAP_H

#include <glib.h>
#include <stdint.h>

enum {
    ID_MAP_CACHE = 256
};

/* Starts zeroed. Look-ups may overlap with each other, but not with id_map_add(). */
struct id_map {
    struct {
        int64_t id;
        void *object;
    } cache[ID_MAP_CACHE];
    GHashTable *all; /* Owned, with the objects. */
};

/* Returns a zeroed object of `size` bytes, which the map owns. It replaces any with that id. */
void *id_map_add(struct id_map *map, int64_t id, size_t size);

void id_map_clear(struct id_map *map);

static inline void *id_map_find(const struct id_map *map, int64_t id)
{
    size_t slot = (uint64_t)id % ID_MAP_CACHE;
    if (map->cache[slot].id == id || !map->cache[slot].object)
        return map->cache[slot].object;
    return g_hash_table_lookup(map->all, &id);
}

#endif
