/* An event's rows of schema 4's call_stack or line_info table, as a JSON list. */
#ifndef ROCM_LTTNG_ROCPD_FRAMES_H
#define ROCM_LTTNG_ROCPD_FRAMES_H

#include "replay/input/rocpd/columns.h"
#include "replay/model/read_stats.h"

/* Starts zeroed. */
struct frames {
    GString *json; /* Owned; NULL or the list so far, without its end. */
};

void frames_clear(struct frames *frames);
void frames_add(struct frames *frames, enum table_kind kind, const union row *row,
                struct read_stats *stats);

/* Moves the list, if there is one, to `out`, which has room for EVENT_TEXT_MAX. */
void frames_take(struct frames *frames, char *out, struct read_stats *stats);

#endif
