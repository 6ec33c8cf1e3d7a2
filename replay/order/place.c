#include "replay/order/place.h"

#include <string.h>

G_STATIC_ASSERT(sizeof(struct place) == 24); /* No padding, so memcmp() compares it. */

static guint place_hash(const void *key)
{
    const struct place *place = key;
    uint64_t mix = (uint64_t)place->number + ((uint64_t)place->pid << 32) +
                   ((uint64_t)place->run << 48) + ((uint64_t)place->agent << 24) +
                   ((uint64_t)place->kind << 20);
    return (guint)((mix * 0x9e3779b97f4a7c15U) >> 32);
}

static gboolean place_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct place)) == 0;
}

GHashTable *place_table_new(GDestroyNotify destroy)
{
    return g_hash_table_new_full(place_hash, place_equal, destroy, NULL);
}

void *place_table_get(GHashTable *table, const struct place *place, size_t size)
{
    struct place *object = g_hash_table_lookup(table, place);
    if (!object) {
        object = g_malloc0(size);
        *object = *place;
        g_hash_table_add(table, object);
    }
    return object;
}
