/* A record of rocprofv3 as its CSV and its JSON both give it, and the event that it becomes. */
#ifndef ROCM_LTTNG_INPUT_ROCPROFV3_RECORD_H
#define ROCM_LTTNG_INPUT_ROCPROFV3_RECORD_H

#include "replay/input/event_writer.h"

enum rocprofv3_kind {
    ROCPROFV3_CALL, /* Or a marker, or any other interval with a category and a name. */
    ROCPROFV3_KERNEL,
    ROCPROFV3_COPY,
    ROCPROFV3_ALLOCATION,
    ROCPROFV3_COUNTER, /* One value, together with all that is known of its kernel. */
    ROCPROFV3_SAMPLE,
};

/* "GPU 3" or "CPU 0". */
struct rocprofv3_agent {
    int32_t number;
    const char *type; /* Static; empty if it is unknown. */
};

#define ROCPROFV3_NO_AGENT ((struct rocprofv3_agent){EVENT_UNKNOWN, ""})

/* Texts are borrowed, not yet clean, and may be NULL. An id that is not given is EVENT_UNKNOWN. */
struct rocprofv3_record {
    enum rocprofv3_kind kind;
    const char *table; /* With `row`, it names the record if that is rejected. */
    int64_t row;
    int64_t start, end;
    int64_t pid, tid, queue_id, stream_id, dispatch_id, kernel_id, counter_id;
    uint64_t correlation_id, parent_id;
    const char *category, *name, *region_name, *counter_name;
    const GString *args;
    bool has_message; /* A marker, whose name is given to rocprofv3_add_message(). */
    struct rocprofv3_agent agent, source; /* A copy's `agent` is its target. */
    uint64_t grid[3], workgroup[3];
    uint32_t private_segment_size, group_segment_size;
    uint64_t size, address, source_address; /* A copy's `address` is its target. */
    double value;                           /* NaN if it is missing. */
};

/* Set the first three members, and zero the rest. */
struct rocprofv3_mapper {
    struct event_writer *writer; /* Borrowed. */
    bool links_calls;            /* Some work names no thread, and takes that of its call. */
    bool has_counters;

    uint64_t events; /* So far. It numbers them. */
    int64_t last_dispatch_id;
    const char *counter_table;
};

int rocprofv3_store(struct rocprofv3_mapper *mapper, const struct rocprofv3_record *record);
int rocprofv3_add_message(struct rocprofv3_mapper *mapper, uint64_t correlation_id,
                          const char *text, size_t size);

/* After the last record of a process: stores those that have waited for another. */
int rocprofv3_join(struct rocprofv3_mapper *mapper);

#endif
