/* What the timed rows of one event share: its own row and its arguments, as clean text. */
#ifndef ROCM_LTTNG_ROCPD_DETAILS_H
#define ROCM_LTTNG_ROCPD_DETAILS_H

#include "replay/input/rocpd/frames.h"
#include "replay/input/rocpd/names.h"
#include "replay/model/read_stats.h"

struct json_tokener;

/* Starts zeroed. */
struct details {
    bool has_event_row;
    const struct name *category;
    uint64_t correlation_id, parent_id;
    char message[EVENT_NAME_MAX + 1]; /* A marker's; else empty. */
    char extdata[EVENT_TEXT_MAX + 1];
    char call_stack[EVENT_TEXT_MAX + 1];
    char line_info[EVENT_TEXT_MAX + 1];

    struct frames stack_frames, line_frames; /* Until details_settle(). */

    size_t raw_size; /* One past the limit is enough to show that the text is too long. */
    char raw_arguments[EVENT_TEXT_MAX + 1];
    char arguments[EVENT_TEXT_MAX + 1];

    bool drops_args;
    struct name_room category_room;
    struct json_tokener *parser; /* Owned. */
};

void details_clear(struct details *details);

/* Starts on the next event. */
void details_reset(struct details *details);

int details_add_event(struct details *details, const union row *row, struct names *categories,
                      struct read_stats *stats, struct error *error);
void details_add_argument(struct details *details, const union row *row);

/* Call it before reading `call_stack` and `line_info`. */
static inline void details_settle(struct details *details, struct read_stats *stats)
{
    if (G_UNLIKELY(details->stack_frames.json || details->line_frames.json)) {
        frames_take(&details->stack_frames, details->call_stack, stats);
        frames_take(&details->line_frames, details->line_info, stats);
    }
}

/* The arguments as "name=value, ...", then `more` unless it is NULL. Valid until the next call. */
const char *details_arguments(struct details *details, const struct cell *more,
                              struct read_stats *stats);

#endif
