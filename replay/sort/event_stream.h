/*
 * Reads a timeline in batches, and checks what comes out of it. Each stream is for one thread at a
 * time, and several streams can read the same sorted events at once.
 */
#ifndef ROCM_LTTNG_SORT_EVENT_STREAM_H
#define ROCM_LTTNG_SORT_EVENT_STREAM_H

#include "replay/sort/timeline.h"

struct event_stream;

/* Takes over a timeline that must yield `total` events, and borrows `progress`. */
struct event_stream *event_stream_open(struct timeline *timeline, uint64_t total,
                                       struct progress *progress);
void event_stream_close(struct event_stream *stream);

typedef struct event_stream event_stream;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(event_stream, event_stream_close)

/*
 * Before the first batch: runs the timeline on a thread of its own, if one can be started. That
 * pays only if a core is free for it, since events are slow to pass from one core to another.
 */
void event_stream_read_ahead(struct event_stream *stream);

/*
 * Returns 1 with a batch that is borrowed until the next call, 0 at the end, or -1, as when the
 * work is cancelled. It advances the progress. It fails rather than go back in time or end too
 * early.
 */
int event_stream_next(struct event_stream *stream, const struct batch **batch, struct error *error);

#endif
