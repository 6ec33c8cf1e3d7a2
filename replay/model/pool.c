#include "replay/model/pool.h"

#include <string.h>
#include <urcu/uatomic.h>

enum {
    /* Whoever pools a name also keeps an entry for it, so short names count as this long. */
    LEAST_CHARGE = 64
};

const char *pool_add(struct pool *pool, const char *text)
{
    if (uatomic_read(&pool->used) >= POOL_SIZE)
        return NULL;
    size_t size = strlen(text) + 1;
    size_t charge = size > LEAST_CHARGE ? size : LEAST_CHARGE;
    unsigned long end = uatomic_add_return(&pool->used, charge);
    return end <= POOL_SIZE ? memcpy(pool->text + end - charge, text, size) : NULL;
}
