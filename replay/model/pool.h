/*
 * Names that last as long as the reader, so that a stored event holds an offset and not the text.
 * The pool's size is fixed; once it is full, further names travel inside their events.
 */
#ifndef ROCM_LTTNG_MODEL_POOL_H
#define ROCM_LTTNG_MODEL_POOL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    POOL_SIZE = 4 << 20,
    /* Each name also has entries in tables, so a short one counts as this long. */
    POOL_LEAST_CHARGE = 64,
};

/* Pages that are never written cost no memory. */
struct pool {
    GMutex lock; /* Guards the two members below. */
    GHashTable *known;
    size_t used;
    char text[POOL_SIZE];
};

struct pool *pool_create(void);
void pool_destroy(struct pool *pool);

/*
 * A lasting copy, the same for equal texts, or NULL if there is no room. Calls may overlap, but
 * they take a lock: remember the result.
 */
const char *pool_add(struct pool *pool, const char *text);

static inline bool pool_holds(const struct pool *pool, const char *text)
{
    return (uintptr_t)text - (uintptr_t)pool->text < POOL_SIZE;
}

#endif
