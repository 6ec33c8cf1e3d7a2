#include "replay/base/id_map.h"

#include <string.h>

void *id_map_add(struct id_map *map, int64_t id, size_t size)
{
    if (!map->all)
        map->all = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    /* The key and its object are one allocation. */
    int64_t *key = g_malloc0(sizeof *key + size);
    void *object = key + 1;
    *key = id;
    g_hash_table_replace(map->all, key, object);

    size_t slot = (uint64_t)id % ID_MAP_CACHE;
    map->cache[slot].id = id;
    map->cache[slot].object = object;
    return object;
}

void id_map_clear(struct id_map *map)
{
    if (map->all)
        g_hash_table_destroy(map->all);
    memset(map, 0, sizeof *map);
}
