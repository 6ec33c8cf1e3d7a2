/* Counts of what reading gave: the events, the rejected rows with their reasons, and oddities. */
#ifndef ROCM_LTTNG_MODEL_READ_STATS_H
#define ROCM_LTTNG_MODEL_READ_STATS_H

#include <glib.h>

#include "replay/base/error.h"
#include "replay/model/event_class.h"
#include "replay/model/window.h"

/* clang-format off */

/* Why a row gives no event. X(key, words): the keys are public, as JSON. */
#define REJECTIONS(X) \
    X(no_start, "its time is zero, missing, not a positive integer or too large") \
    X(no_end, "it never ends") \
    X(ends_before_start, "it ends before it starts") \
    X(no_owner, "it belongs to no sound call, kernel or sample") \
    X(no_value, "its value is not a number") \
    X(unreadable, "it is in a damaged part of the file") \
    X(malformed, "it is a record that cannot be parsed, as when it is cut short") \
    X(bad_json, "it is not valid JSON, or is cut short or too large") \
    X(unknown_kind, "it is a kind of record that the format's writer does not produce")

/* What was odd about a row that was not rejected. */
#define REMARKS(X) \
    X(unknown_process, "no such process in the database: pid is -1") \
    X(unknown_thread, "no such thread in the database: tid is -1") \
    X(unknown_agent, "no such agent in the database: agent is -1") \
    X(unknown_name, "no such name in the database: the name is \"-\"") \
    X(unknown_event, "no such event row: it has no category and no correlation") \
    X(unused_event, "an event row that no timed row uses") \
    X(not_a_number, "something else in an integer column: read as missing") \
    X(broken_json, "a marker's JSON is broken: it keeps its function's name") \
    X(text_escaped, "NUL or invalid UTF-8 in a text: written as \\xNN") \
    X(text_cut, "a long text was cut and marked") \
    X(viewer_row, "a flow arrow or a label, which only a viewer needs: it gives no event") \
    X(repeated_row, "a row that another file of the run has too: it counts once")

/* clang-format on */

#define REJECTION_ENUMERATOR(key, words) REJECTED_##key,
enum rejection_reason {
    REJECTIONS(REJECTION_ENUMERATOR) REJECTION_COUNT
};

#define REMARK_ENUMERATOR(key, words) REMARK_##key,
enum remark {
    REMARKS(REMARK_ENUMERATOR) REMARK_COUNT
};

struct wording {
    const char *key;
    const char *words;
};

/* Turns a list of X(key, words) into a table. */
#define WORDING(key, words) {#key, words},

extern const struct wording rejection_wordings[REJECTION_COUNT];
extern const struct wording remark_wordings[REMARK_COUNT];

struct rejection {
    const char *input, *table; /* Interned. */
    enum rejection_reason reason;
    uint64_t rows;
    int64_t lowest_id;
};

/* A file, or a part of one, that cannot be read. */
struct fault {
    const char *input, *message; /* Interned. */
};

/* Starts zeroed. One thread at a time. */
struct read_stats {
    uint64_t events[CHANNEL_COUNT];
    uint64_t remarks[REMARK_COUNT];
    uint64_t filtered;     /* Rows that would have given events. */
    struct window kept;    /* The times of the events. Zeroed when nothing has a time. */
    struct window extent;  /* The same with the filtered rows, after read_stats_add(). */
    unsigned failed_nodes; /* In the sum over all inputs: nodes that cannot be read at all. */
    GArray *faults;        /* Owned; NULL or of `struct fault`. */
    GArray *rejections;    /* Owned; NULL or of `struct rejection`. */
};

void read_stats_clear(struct read_stats *stats);
void read_stats_reject_many(struct read_stats *stats, const char *table,
                            enum rejection_reason reason, int64_t lowest_id, uint64_t rows);

static inline void read_stats_reject(struct read_stats *stats, const char *table,
                                     enum rejection_reason reason, int64_t id)
{
    read_stats_reject_many(stats, table, reason, id, 1);
}

/* Notes damage that no count of rows describes. The same words twice count once. */
void read_stats_fault(struct read_stats *stats, const char *format, ...) PRINTF_LIKE(2);
void read_stats_fault_from(struct read_stats *stats, const char *input, const struct error *error);

/* Names the input of all the rejections and faults. */
void read_stats_attribute(struct read_stats *stats, const char *input);

/* For --strict: fails with the first fault or rejection. */
int read_stats_refuse_faults(const struct read_stats *stats, struct error *error);

/* True if a row was rejected or a file is damaged. */
static inline bool read_stats_is_partial(const struct read_stats *stats)
{
    return stats->rejections || stats->faults;
}

/* Adds `part` to `whole`, whose rejections and faults end up sorted. */
void read_stats_add(struct read_stats *whole, const struct read_stats *part);

/* Takes a mask of `enum text_change`. */
void read_stats_note_text(struct read_stats *stats, unsigned changes);

uint64_t read_stats_total_events(const struct read_stats *stats);
uint64_t read_stats_total_rejected(const struct read_stats *stats);

/* Counts an event, and its end if it is a start. */
static inline void read_stats_count(struct read_stats *stats, const struct event *event)
{
    stats->events[event_classes[event->type].channel] += 1 + event_is_start(event->type);
    window_widen(&stats->kept, event->time, event_last_ns(event));
}

#endif
