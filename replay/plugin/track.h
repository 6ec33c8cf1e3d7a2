/* One node's events as Babeltrace's messages, with their streams and packets around them. */
#ifndef ROCM_LTTNG_PLUGIN_TRACK_H
#define ROCM_LTTNG_PLUGIN_TRACK_H

#include "replay/plugin/loading.h"

struct track;

/* Borrows both. */
struct track *track_open(bt_self_message_iterator *iterator, const struct loaded *node);
void track_close(struct track *track);

/* Goes to the first message. 1, or 0 if there is none, or -1. */
int track_start(struct track *track, struct error *error);

/* The time of the next message, since 1970. */
int64_t track_time_ns(const struct track *track);

/* Always gives the caller the next message. Then 1 if more follow, 0 if none does, or -1. */
int track_take(struct track *track, const bt_message **message, struct error *error);

#endif
