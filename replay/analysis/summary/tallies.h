/*
 * Exact totals for any number of keys, in fixed memory: a table that is emptied into a sorter
 * whenever it is full. Count, then read everything once, in the order of the keys.
 */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_TALLIES_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_TALLIES_H

#include "replay/analysis/summary/rows.h"
#include "replay/base/progress.h"
#include "replay/model/event_class.h"

/* What makes two intervals of one name comparable. What does not apply is 0, or no agent. */
struct shape {
    uint64_t grid[3];
    uint64_t size;
    uint32_t workgroup[3];
    int32_t agent;
};

struct occurrence {
    uint64_t start_ns, duration_ns;
    int64_t tid;
};

/* All borrowed. */
struct subject {
    uint64_t topic, variant; /* The key. A topic is a hash of the category and the name. */
    const struct summary_category *category;
    const char *name;
    void *owner; /* A process or an engine. */
    struct shape shape;
};

struct total {
    struct subject subject;
    struct timing timing;
    struct occurrence first;
};

struct tallies;

struct tallies *tallies_create(const char *temp_dir);
void tallies_destroy(struct tallies *tallies);

/* `timing` is what the occurrence adds. */
int tallies_add(struct tallies *tallies, const struct subject *subject, const struct timing *timing,
                const struct occurrence *occurrence, struct error *error);

/* Also keeps an occurrence that was added, for the reader's `occurrence`. */
int tallies_keep(struct tallies *tallies, const struct subject *subject,
                 const struct occurrence *occurrence, struct error *error);

/* A total is borrowed until the next. Its kept occurrences follow it, the shortest first. */
struct tallies_reader {
    void (*total)(void *context, const struct total *total);
    void (*occurrence)(void *context, const struct total *total,
                       const struct occurrence *occurrence);
    void *context;
};

int tallies_read(struct tallies *tallies, const struct tallies_reader *reader, unsigned workers,
                 struct progress *progress, struct error *error);

#endif
