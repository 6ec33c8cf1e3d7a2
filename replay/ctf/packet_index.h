/* Reads LTTng's packet index files, which is far cheaper than parsing a trace's metadata. */
#ifndef ROCM_LTTNG_CTF_PACKET_INDEX_H
#define ROCM_LTTNG_CTF_PACKET_INDEX_H

#include <stdbool.h>
#include <stdint.h>

struct packet_index {
    int64_t first_ns, last_ns; /* Raw clock values. */
    uint64_t content_bytes, discarded_events;
    bool is_ordered;  /* The packets follow each other, in the stream file and in time. */
    bool is_complete; /* The last packet ends where the stream file does. */
    bool lacks_start; /* The first packet is not the first that the tracer wrote. */
    /* When tracing was first stopped, and when it was last started again. Both are 0 if never. */
    int64_t pause_begin_ns, pause_end_ns;
    uint64_t stream_bytes, index_bytes; /* How much of each file the whole packets take. */
};

/* Sums up the index of one stream file, such as "info_0". False if it has no index. */
bool packet_index_read(const char *trace, const char *stream, struct packet_index *index);

/* Cuts a stream file of our own, and its index, back to the packets that were written whole. */
void packet_index_trim(const char *trace, const char *stream, const struct packet_index *index);

/*
 * A trace's range of raw clock values, and its UUID if its packets begin as LTTng's do. False
 * unless the trace has packets, and each stream has an index that covers it.
 */
bool packet_index_range(const char *trace, int64_t *first_ns, int64_t *last_ns, uint8_t uuid[16]);

#endif
