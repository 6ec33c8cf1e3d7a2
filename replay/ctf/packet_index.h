/* What LTTng's packet indexes tell of a trace, at a fraction of the cost of its metadata. */
#ifndef ROCM_LTTNG_CTF_PACKET_INDEX_H
#define ROCM_LTTNG_CTF_PACKET_INDEX_H

#include <stdbool.h>
#include <stdint.h>

/* The files are big-endian. An entry may have more members after these. */
struct index_header {
    uint32_t magic, major, minor, entry_size;
};

struct index_entry {
    uint64_t offset, packet_bits, content_bits, begin_ns, end_ns, discarded;
};

struct index_facts {
    int64_t first_ns, last_ns; /* Raw clock values. */
    uint8_t uuid[16];          /* The trace's, if its packets begin as LTTng's do. */
};

/* False unless the trace has packets, and each stream has an index that covers it. */
bool index_read(const char *trace, struct index_facts *facts);

#endif
