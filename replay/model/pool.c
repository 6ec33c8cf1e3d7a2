#include "replay/model/pool.h"

#include <string.h>

struct pool *pool_create(void)
{
    struct pool *pool = g_new(struct pool, 1);
    g_mutex_init(&pool->lock);
    pool->known = g_hash_table_new(g_str_hash, g_str_equal);
    pool->used = 0;
    return pool;
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    g_hash_table_destroy(pool->known);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

const char *pool_add(struct pool *pool, const char *text)
{
    size_t size = strlen(text) + 1;
    size_t charge = MAX(size, POOL_LEAST_CHARGE);
    g_mutex_lock(&pool->lock);
    char *copy = g_hash_table_lookup(pool->known, text);
    if (!copy && charge <= POOL_SIZE - pool->used) {
        copy = memcpy(pool->text + pool->used, text, size);
        pool->used += charge;
        g_hash_table_add(pool->known, copy);
    }
    g_mutex_unlock(&pool->lock);
    return copy;
}
