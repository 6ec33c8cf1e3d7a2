/* The kinds of recording that thread states can come from, and what to tell the user of each. */
#ifndef ROCM_LTTNG_SCHED_SOURCE_KIND_H
#define ROCM_LTTNG_SCHED_SOURCE_KIND_H

#include <stdbool.h>

/* The first three after `none` are those that `record` collects itself, the best first. */
enum source_kind {
    SOURCE_none,
    SOURCE_tracepoints,
    SOURCE_switches,
    SOURCE_proc,
    SOURCE_lttng,
    SOURCE_perf,
    SOURCE_KIND_COUNT
};

/* The names that --linux takes and JSON shows. That of SOURCE_none is NULL. */
extern const char *const source_kind_keys[SOURCE_KIND_COUNT];

static inline bool source_kind_is_collected(enum source_kind kind)
{
    return kind != SOURCE_none && kind <= SOURCE_proc;
}

/* Returns SOURCE_none for any other text. */
enum source_kind source_kind_parse(const char *key);

/* A sentence on what a better source would add and need, or NULL if there is none. */
const char *source_kind_advice(enum source_kind kind);

#endif
