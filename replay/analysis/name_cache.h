/* Remembers what a function says about the names of events, so that it seldom has to read them. */
#ifndef ROCM_LTTNG_ANALYSIS_NAME_CACHE_H
#define ROCM_LTTNG_ANALYSIS_NAME_CACHE_H

#include <glib.h>
#include <urcu/uatomic.h>

#include "tp/event.h"

/* It starts zeroed, and threads may share it. Pages that are never written cost no memory. */
struct name_cache {
    /* The answer takes the place of the lowest byte of the name's hash. */
    uint64_t slots[1 << 15];
};

/* Returns a number below 256 that depends on nothing but the name. */
typedef unsigned name_classifier(const char *name);

static inline unsigned name_cache_get(struct name_cache *cache, const struct event *event,
                                      name_classifier *classify)
{
    uint64_t *slot = &cache->slots[(event->name_hash >> 32) % G_N_ELEMENTS(cache->slots)];
    uint64_t tag = event->name_hash & ~(uint64_t)UINT8_MAX;
    uint64_t known = uatomic_read(slot);
    if (G_UNLIKELY((known ^ tag) > UINT8_MAX)) {
        known = tag | classify(event->name);
        uatomic_set(slot, known);
    }
    return known & UINT8_MAX;
}

#endif
