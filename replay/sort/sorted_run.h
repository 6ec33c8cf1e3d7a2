/* What the sorter and the merge share: keys, records, and sorted runs in a spill file. */
#ifndef ROCM_LTTNG_SORT_SORTED_RUN_H
#define ROCM_LTTNG_SORT_SORTED_RUN_H

#include <stdbool.h>

#include "replay/base/varint.h"

enum {
    RECORD_SIZE_MAX = 320 << 10,
    RECORD_HEADER_MAX = 4 * VARINT_NUMBER_MAX,
};

struct sort_key {
    uint64_t major, middle, minor;
};

static inline int sort_key_compare(const struct sort_key *a, const struct sort_key *b)
{
    if (a->major != b->major)
        return a->major < b->major ? -1 : 1;
    if (a->middle != b->middle)
        return a->middle < b->middle ? -1 : 1;
    return (a->minor > b->minor) - (a->minor < b->minor);
}

static inline bool sort_key_before(const struct sort_key *a, const struct sort_key *b)
{
    return a->major != b->major     ? a->major < b->major
           : a->middle != b->middle ? a->middle < b->middle
                                    : a->minor < b->minor;
}

struct record {
    struct sort_key key;
    const uint8_t *bytes; /* Followed by VARINT_SLACK readable bytes. */
    size_t size;
};

struct sorted_run {
    uint64_t rank; /* Among equal keys, the run with the lower rank comes first. */
    uint64_t offset, size, records;
    struct sort_key first, median, last;
    unsigned bucket;
};

/* Orders the keys of two runs, with no ties. */
static inline bool sorted_run_key_before(const struct sort_key *a, uint64_t a_rank,
                                         const struct sort_key *b, uint64_t b_rank)
{
    return a->major != b->major     ? a->major < b->major
           : a->middle != b->middle ? a->middle < b->middle
           : a->minor != b->minor   ? a->minor < b->minor
                                    : a_rank < b_rank;
}

/* A stored record is its key, as a difference from the key before, its size, and its bytes. */
static inline uint8_t *sorted_run_put_header(uint8_t *at, const struct sort_key *before,
                                             const struct sort_key *key, size_t size)
{
    at = varint_put(at, key->major - before->major);
    at = varint_put_signed(at, (int64_t)(key->middle - before->middle));
    at = varint_put_signed(at, (int64_t)(key->minor - before->minor));
    return varint_put(at, size);
}

/* On entry `record` holds the previous key. It gets the next key and size. */
static inline const uint8_t *sorted_run_get_header(const uint8_t *at, struct record *record)
{
    record->key.major += varint_get(&at);
    record->key.middle += (uint64_t)varint_get_signed(&at);
    record->key.minor += (uint64_t)varint_get_signed(&at);
    record->size = varint_get(&at);
    return at;
}

#endif
