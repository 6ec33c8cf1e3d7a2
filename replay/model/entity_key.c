#include "replay/model/entity_key.h"

#include <string.h>

G_STATIC_ASSERT(sizeof(struct entity_key) == 24); /* No padding, so memcmp() compares it. */

static guint entity_key_hash(const void *key)
{
    const struct entity_key *entity = key;
    uint64_t mix = (uint64_t)entity->number + ((uint64_t)entity->pid << 32) +
                   ((uint64_t)entity->run << 48) + ((uint64_t)entity->agent << 24) +
                   ((uint64_t)entity->kind << 20);
    return (guint)((mix * 0x9e3779b97f4a7c15U) >> 32);
}

static gboolean entity_key_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct entity_key)) == 0;
}

GHashTable *entity_table_new(GDestroyNotify destroy)
{
    return g_hash_table_new_full(entity_key_hash, entity_key_equal, destroy, NULL);
}

void *entity_table_get(GHashTable *table, const struct entity_key *entity, size_t size)
{
    struct entity_key *object = g_hash_table_lookup(table, entity);
    if (!object) {
        object = g_malloc0(size);
        *object = *entity;
        g_hash_table_add(table, object);
    }
    return object;
}
