/* One record of a log, parsed. */
#ifndef ROCM_LTTNG_TEXT_ENTRY_H
#define ROCM_LTTNG_TEXT_ENTRY_H

#include "replay/input/text_log/log_lines.h"

/* Borrowed bytes, with no NUL after them. */
struct span {
    const char *at, *end;
};

enum entry_kind {
    ENTRY_HIP_CALL,
    ENTRY_HSA_CALL,
    ENTRY_RANGE,
    ENTRY_MARK,
    ENTRY_KERNEL_ENQUEUE,
    ENTRY_BARRIER_ENQUEUE,
    ENTRY_KERNEL,
    ENTRY_BARRIER,
    ENTRY_COPY,
};

/* What a record does not give is empty or 0; for the ids from `pid` to `number`, -1. */
struct entry {
    enum entry_kind kind;
    bool is_hcc;
    uint64_t start, end; /* At most INT64_MAX. Equal for an enqueue or a mark. */
    int64_t pid, tid, queue;
    int64_t agent;  /* HCC's number, or rtg_tracer's handle. */
    int64_t number; /* Of the packet: in its queue for HCC, in its process for rtg_tracer. */
    uint64_t signal, size;
    uint64_t workgroup[3], grid[3];
    struct span type; /* The word for a device's work. */
    struct span name, args, kernel, result;
};

/* False if the record is malformed. The entry borrows from the line. */
bool entry_parse(struct entry *entry, const struct line *line);

static inline size_t span_size(struct span span)
{
    return span.at ? (size_t)(span.end - span.at) : 0;
}

#endif
