#include "replay/model/string_pool.h"

#include <string.h>

struct string_pool *string_pool_create(void)
{
    struct string_pool *pool = g_new(struct string_pool, 1);
    g_mutex_init(&pool->lock);
    pool->known = g_hash_table_new(g_str_hash, g_str_equal);
    pool->used = 0;
    return pool;
}

void string_pool_destroy(struct string_pool *pool)
{
    if (!pool)
        return;
    g_hash_table_destroy(pool->known);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

const char *string_pool_add(struct string_pool *pool, const char *text)
{
    size_t size = strlen(text) + 1;
    size_t charge = MAX(STRING_POOL_PREFIX + size, STRING_POOL_LEAST_CHARGE);
    g_mutex_lock(&pool->lock);
    char *copy = g_hash_table_lookup(pool->known, text);
    if (!copy && charge <= STRING_POOL_SIZE - pool->used) {
        uint64_t hash = hash_text(text);
        copy = mempcpy(pool->text + pool->used, &hash, sizeof hash);
        *copy++ = '\0';
        memcpy(copy, text, size);
        pool->used += charge;
        g_hash_table_add(pool->known, copy);
    }
    g_mutex_unlock(&pool->lock);
    return copy;
}

G_GNUC_NO_INLINE uint8_t *string_pool_put_bytes(uint8_t *at, const char *text)
{
    size_t size = strlen(text) + 1;
    return mempcpy(varint_put(at, size * 2), text, size);
}
