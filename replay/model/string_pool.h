/*
 * Names that last as long as the reader, so that a stored event holds an offset and not the text.
 * The pool's size is fixed; once it is full, further names travel inside their events.
 */
#ifndef ROCM_LTTNG_MODEL_STRING_POOL_H
#define ROCM_LTTNG_MODEL_STRING_POOL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "replay/base/hash.h"
#include "replay/base/varint.h"

enum {
    STRING_POOL_SIZE = 4 << 20,
    /* Each name also has entries in tables, so a short one counts as this long. */
    STRING_POOL_LEAST_CHARGE = 64,
    /* Before each name are its hash and a zero, which tells its start from a place within it. */
    STRING_POOL_PREFIX = sizeof(uint64_t) + 1,
};

/* Pages that are never written cost no memory. */
struct string_pool {
    GMutex lock; /* Guards the two members below. */
    GHashTable *known;
    size_t used;
    char text[STRING_POOL_SIZE];
};

struct string_pool *string_pool_create(void);
void string_pool_destroy(struct string_pool *pool);

/*
 * A lasting copy, the same for equal texts, or NULL if there is no room. Calls may overlap, but
 * they take a lock: remember the result.
 */
const char *string_pool_add(struct string_pool *pool, const char *text);

static inline bool string_pool_holds(const struct string_pool *pool, const char *text)
{
    return (uintptr_t)text - (uintptr_t)pool->text < STRING_POOL_SIZE;
}

/* Returns hash_text(text), at once if the text is one that string_pool_add() has returned. */
static inline uint64_t string_pool_hash(const struct string_pool *pool, const char *text)
{
    if (!string_pool_holds(pool, text) || pool->text[text - pool->text - 1])
        return hash_text(text);
    uint64_t hash;
    memcpy(&hash, text - STRING_POOL_PREFIX, sizeof hash);
    return hash;
}

/* For string_pool_put_text(). */
uint8_t *string_pool_put_bytes(uint8_t *at, const char *text);

/*
 * Writes a text into a temporary record, and returns where it ends. It is 0 if it is empty, an odd
 * number for an offset in the pool, or else twice its size and then its bytes.
 */
static inline __attribute__((always_inline)) uint8_t *
string_pool_put_text(const struct string_pool *pool, uint8_t *at, const char *text)
{
    if (!*text)
        return varint_put(at, 0);
    if (string_pool_holds(pool, text))
        return varint_put(at, (uint64_t)(text - pool->text) * 2 + 1);
    return string_pool_put_bytes(at, text);
}

/* Reads such a text, which is the last thing in its record. It may be borrowed from the record. */
static inline const char *string_pool_last_text(const struct string_pool *pool, const uint8_t *at)
{
    uint64_t tag = varint_get(&at);
    if (tag & 1)
        return pool->text + tag / 2;
    return tag ? (const char *)at : "";
}

#endif
