#include "replay/sort/event_stream.h"

#include <inttypes.h>

#include "replay/sort/handoff.h"

enum {
    /* A batch that is used by the thread that fills it is short, so that it stays in the cache. */
    OWN_BATCH_EVENTS = 128
};

struct event_stream {
    struct timeline *timeline; /* Owned. */
    struct handoff *handoff;   /* Owned; NULL until it starts to read ahead. */
    struct batch *batch;       /* Owned; NULL if it reads ahead. */
    struct progress *progress;
    uint64_t total, yielded, reported;
    uint64_t latest_ns;
};

struct event_stream *event_stream_open(struct timeline *timeline, uint64_t total, bool reads_ahead,
                                       struct progress *progress)
{
    struct event_stream stream = {timeline, .batch = reads_ahead ? NULL : g_new(struct batch, 1),
                                  progress, total};
    return g_memdup2(&stream, sizeof stream);
}

void event_stream_close(struct event_stream *stream)
{
    if (!stream)
        return;
    handoff_stop(stream->handoff);
    timeline_close(stream->timeline);
    g_free(stream->batch);
    g_free(stream);
}

static int take_batch(struct event_stream *stream, const struct batch **batch, struct error *error)
{
    if (stream->batch) {
        *batch = stream->batch;
        return timeline_fill(stream->timeline, stream->batch, OWN_BATCH_EVENTS, error) < 0
                   ? -1
                   : stream->batch->count > 0;
    }
    if (!stream->handoff)
        stream->handoff = handoff_start(stream->timeline, error);
    return stream->handoff ? handoff_take(stream->handoff, batch, error) : -1;
}

int event_stream_next(struct event_stream *stream, const struct batch **batch, struct error *error)
{
    int status = take_batch(stream, batch, error);
    if (status == 0 && stream->yielded != stream->total)
        return fail(error, "%" PRIu64 " events were read but %" PRIu64 " came out in order",
                    stream->total, stream->yielded);
    if (status <= 0)
        return status;
    for (const struct event *event = (*batch)->events, *end = event + (*batch)->count; event < end;
         event++) {
        if (G_UNLIKELY(event->time < stream->latest_ns))
            return fail(error, "time went back, from %" PRIu64 " to %" PRIu64, stream->latest_ns,
                        event->time);
        stream->latest_ns = event->time;
    }
    stream->yielded += (*batch)->count;
    uint64_t unreported = stream->yielded - stream->reported;
    if (unreported < BATCH_EVENTS && stream->yielded < stream->total)
        return 1;
    stream->reported = stream->yielded;
    return progress_advance(stream->progress, unreported, error) < 0 ? -1 : 1;
}
