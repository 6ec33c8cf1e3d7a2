/*
 * Names that last as long as the reader, so that a stored event holds an offset and not the text.
 * The pool's size is fixed; once it is full, further names travel inside their events.
 */
#ifndef ROCM_LTTNG_MODEL_POOL_H
#define ROCM_LTTNG_MODEL_POOL_H

#include <stdbool.h>
#include <stdint.h>

enum {
    POOL_SIZE = 4 << 20
};

/* Starts zeroed. Pages that are never written cost no memory. */
struct pool {
    unsigned long used; /* Atomic. May pass POOL_SIZE. */
    char text[POOL_SIZE];
};

/* A lasting copy, or NULL if there is no room. Calls may overlap. */
const char *pool_add(struct pool *pool, const char *text);

static inline bool pool_holds(const struct pool *pool, const char *text)
{
    return (uintptr_t)text - (uintptr_t)pool->text < POOL_SIZE;
}

#endif
