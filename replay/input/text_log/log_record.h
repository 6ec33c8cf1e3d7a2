/* One record of a log, parsed. */
#ifndef ROCM_LTTNG_INPUT_LOG_RECORD_H
#define ROCM_LTTNG_INPUT_LOG_RECORD_H

#include <string.h>

#include "replay/input/text_log/log_lines.h"

/* Borrowed bytes, with no NUL after them. */
struct text_span {
    const char *at, *end;
};

enum log_record_kind {
    LOG_HIP_CALL,
    LOG_HSA_CALL,
    LOG_RANGE,
    LOG_MARK,
    LOG_KERNEL_ENQUEUE,
    LOG_BARRIER_ENQUEUE,
    LOG_KERNEL,
    LOG_BARRIER,
    LOG_COPY,
};

/* What a record does not give is empty or 0; for the ids from `pid` to `number`, -1. */
struct log_record {
    enum log_record_kind kind;
    bool is_hcc;
    uint64_t id;         /* Not parsed: the loader numbers the sound records. */
    uint64_t start, end; /* At most INT64_MAX. Equal for an enqueue or a mark. */
    int64_t pid, tid, queue;
    int64_t agent;  /* HCC's number, or rtg_tracer's handle. */
    int64_t number; /* Of the packet: in its queue for HCC, in its process for rtg_tracer. */
    uint64_t signal, size;
    uint64_t workgroup[3], grid[3];
    struct text_span type; /* The word for a device's work. */
    struct text_span name, args, kernel, result;
};

/* False if the record is malformed. The entry borrows from the line. */
bool log_record_parse(struct log_record *entry, const struct log_line *line);

static inline size_t span_size(struct text_span span)
{
    return span.at ? (size_t)(span.end - span.at) : 0;
}

static inline struct text_span span_of(const char *text)
{
    return (struct text_span){text, text + strlen(text)};
}

#endif
