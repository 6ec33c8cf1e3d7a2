/* The account of an input: what became an event, what did not and why, and what was doubtful. */
#ifndef ROCM_LTTNG_MODEL_CENSUS_H
#define ROCM_LTTNG_MODEL_CENSUS_H

#include <glib.h>

#include "replay/model/vocabulary.h"

/* clang-format off */

/* Why a row gives no event. X(key, words): the keys are public, as JSON. */
#define REJECTIONS(X) \
    X(no_start, "its time is zero, missing or not a positive integer") \
    X(no_end, "it never ends") \
    X(ends_before_start, "it ends before it starts") \
    X(no_owner, "it belongs to no sound call, kernel or sample") \
    X(no_value, "its value is not a number")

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
    X(text_cut, "a long text was cut and marked")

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

extern const struct wording rejection_wordings[REJECTION_COUNT];
extern const struct wording remark_wordings[REMARK_COUNT];

struct rejection {
    const char *table; /* Borrowed from the input. */
    enum rejection_reason reason;
    uint64_t rows;
    int64_t lowest_id;
};

/* Starts zeroed. One thread at a time. */
struct census {
    uint64_t events[CHANNEL_COUNT];
    uint64_t remarks[REMARK_COUNT];
    uint64_t first_ns, last_ns; /* Both 0 when nothing has a time. */
    GArray *rejections;         /* Owned; NULL or of `struct rejection`. */
};

void census_clear(struct census *census);
void census_reject(struct census *census, const char *table, enum rejection_reason reason,
                   int64_t id);

/* Adds `part` to `whole`, whose rejections end up sorted by table and reason. */
void census_add(struct census *whole, const struct census *part);

/* Takes a mask of `enum text_change`. */
void census_note_text(struct census *census, unsigned changes);

uint64_t census_total_events(const struct census *census);
uint64_t census_total_rejected(const struct census *census);

/* Counts an event, and its end if it is a start. */
static inline void census_count(struct census *census, const struct event *event)
{
    bool is_start = event_is_start(event->type);
    census->events[event_classes[event->type].channel] += 1 + is_start;
    /* The subtraction makes 0, "no time", the largest. */
    if (event->time - 1 < census->first_ns - 1)
        census->first_ns = event->time;
    census->last_ns = MAX(census->last_ns, event->time + (is_start ? event->duration : 0));
}

#endif
