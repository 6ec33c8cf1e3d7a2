/*
 * Lists of spans of time that are too long for memory. A log is written once, in the order of the
 * spans' starts, and is then read by index or searched by time. All logs share one temporary file,
 * and each keeps at most two blocks in memory.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_SPAN_LOG_H
#define ROCM_LTTNG_ANALYSIS_RANKS_SPAN_LOG_H

#include <glib.h>

#include "replay/sort/spill.h"

enum {
    SPAN_BLOCK = 128 /* Spans in a block, which fill one page. */
};

struct logged_span {
    uint64_t start_ns, end_ns;
    int64_t value; /* Each log's user gives these three their meaning. */
    uint32_t label;
    int32_t sequence;
};

struct span_file {
    struct spill *spill; /* Owned. */
    struct error error;  /* The first failure. After one, logs give meaningless spans. */
};

/* Start with a zeroed one, and set `file`. */
struct span_log {
    struct span_file *file;
    size_t count;
    GArray *blocks; /* Owned: where each block is in the file. NULL while there is only one. */
    struct logged_span *spans; /* Owned: room for an even and an odd block, or for a short log. */
    size_t loaded[2];          /* The numbers of those blocks. */
    size_t found;              /* The result of the last search, which the next one tries first. */
};

void span_log_clear(struct span_log *log);
void span_log_append(struct span_log *log, const struct logged_span *span);

/* Ends the appending. Call it once, before any reading. */
void span_log_seal(struct span_log *log);

/* The number of spans that start at or before this time. */
size_t span_log_count_until(struct span_log *log, uint64_t time_ns);

/* For span_log_at() only. */
void span_log_load(struct span_log *log, size_t block);

static inline struct logged_span span_log_at(struct span_log *log, size_t index)
{
    if (G_UNLIKELY(log->loaded[index / SPAN_BLOCK % 2] != index / SPAN_BLOCK))
        span_log_load(log, index / SPAN_BLOCK);
    return log->spans[index % (2 * (size_t)SPAN_BLOCK)];
}

#endif
