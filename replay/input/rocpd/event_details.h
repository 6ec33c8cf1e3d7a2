/* What the timed rows of one event share: the event's own row, its arguments and its frames. */
#ifndef ROCM_LTTNG_ROCPD_EVENT_DETAILS_H
#define ROCM_LTTNG_ROCPD_EVENT_DETAILS_H

#include "replay/input/rocpd/catalog.h"

/* Starts zeroed, and is reset before each event. Its texts are clean. */
struct event_details {
    struct read_stats *stats;      /* Borrowed. */
    const struct catalog *catalog; /* Borrowed. */
    bool drops_args;

    bool has_event_row;
    const char *category;
    enum channel channel;
    bool is_family; /* The category has several channels, and the function's name chooses. */
    uint64_t correlation_id, parent_id;
    char message[EVENT_NAME_MAX + 1]; /* Empty unless the event is a marker. */
    char extdata[EVENT_TEXT_MAX + 1], call_stack[EVENT_TEXT_MAX + 1], line_info[EVENT_TEXT_MAX + 1];

    /* Owned; NULL, or the JSON list so far of the event's rows of call_stack, and of line_info. */
    GString *stack_frames, *line_frames;
    size_t raw_size; /* One past the limit is enough to show that the text is too long. */
    char raw_arguments[EVENT_TEXT_MAX + 1], arguments[EVENT_TEXT_MAX + 1];
    struct json_tokener *parser; /* Owned. */

    /* The values of one pass follow one another, so the last JSON of a counter is remembered. */
    char pass_json[64];
    int64_t pass;
};

void details_clear(struct event_details *details);
void details_reset(struct event_details *details);

void details_add_event(struct event_details *details, const struct event_row *row,
                       struct string_cache *categories);

/* Takes a row of arg, call_stack or line_info. */
void details_annotate(struct event_details *details, enum rocpd_kind kind,
                      const union rocpd_row *row);

/* Moves the frames into `call_stack` and `line_info`. */
void details_end_frames(struct event_details *details);

/* Returns the arguments as "name=value, ...", and then `more` if it is not NULL. */
const char *details_arguments(struct event_details *details, const struct db_value *more);

/* Returns the pass that a counter value's JSON names, or DB_NULL. */
int64_t details_replay_pass(struct event_details *details, const struct db_value *json);

#endif
