/* A quick 64-bit hash for comparing contents. Its values are never written to a lasting file. */
#ifndef ROCM_LTTNG_BASE_HASH_H
#define ROCM_LTTNG_BASE_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    hash = (hash ^ hash >> 32 ^ number) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U + 1;
}

static inline uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = hash_number(hash, word);
    }
    return hash_number(hash, size);
}

#endif
