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

/* Kernel names are long, so it takes 16 bytes with each multiplication. */
static inline uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size)
{
    uint64_t words[2] = {0};
    size_t left = size;
    for (; left > sizeof words; left -= sizeof words, bytes += sizeof words) {
        memcpy(words, bytes, sizeof words);
        __uint128_t product =
            (__uint128_t)(words[0] ^ 0x9e3779b97f4a7c15U) * (words[1] ^ hash ^ 0xbf58476d1ce4e5b9U);
        hash += (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    if (left > 0)
        memcpy(words, bytes, left);
    return hash_number(hash_number(hash_number(hash, words[0]), words[1]), size);
}

static inline uint64_t hash_text(const char *text)
{
    return hash_bytes(0, text, strlen(text));
}

/* Adds a text to a hash. NULL changes the hash too, so that (a, NULL) differs from (NULL, a). */
static inline uint64_t hash_add_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text)) : hash_number(hash, 0);
}

#endif
