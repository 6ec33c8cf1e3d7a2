/*
 * Compact numbers for spill files, which no other process reads. A number below 248 is one byte;
 * any other is a byte that gives its length, then that many bytes. Both directions touch eight
 * bytes at a time, so a buffer needs VARINT_SLACK bytes beyond its content.
 */
#ifndef ROCM_LTTNG_BASE_VARINT_H
#define ROCM_LTTNG_BASE_VARINT_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum {
    VARINT_NUMBER_MAX = 9,
    VARINT_SLACK = 8,
    VARINT_ONE_BYTE = 248,
};

static inline uint8_t *varint_put(uint8_t *at, uint64_t value)
{
    if (value < VARINT_ONE_BYTE) {
        *at = (uint8_t)value;
        return at + 1;
    }
    unsigned last = (63U - (unsigned)__builtin_clzll(value)) / 8;
    *at = (uint8_t)(VARINT_ONE_BYTE + last);
    value = htole64(value);
    memcpy(at + 1, &value, sizeof value);
    return at + 2 + last;
}

static inline uint64_t varint_get(const uint8_t **at)
{
    uint64_t value = *(*at)++;
    if (value < VARINT_ONE_BYTE)
        return value;
    unsigned last = (unsigned)value - VARINT_ONE_BYTE;
    memcpy(&value, *at, sizeof value);
    *at += last + 1;
    return le64toh(value) & (UINT64_MAX >> (56 - 8 * last));
}

/* Small negative numbers stay small. INT64_MIN, which stands for NULL in rows, is the smallest. */
static inline uint8_t *varint_put_signed(uint8_t *at, int64_t value)
{
    return varint_put(at, (((uint64_t)value << 1) ^ (uint64_t)(value >> 63)) + 1);
}

static inline int64_t varint_get_signed(const uint8_t **at)
{
    uint64_t folded = varint_get(at) - 1;
    return (int64_t)((folded >> 1) ^ -(folded & 1));
}

static inline uint8_t *varint_put_real(uint8_t *at, double value)
{
    memcpy(at, &value, sizeof value);
    return at + sizeof value;
}

static inline double varint_get_real(const uint8_t **at)
{
    double value;
    memcpy(&value, *at, sizeof value);
    *at += sizeof value;
    return value;
}

#endif
