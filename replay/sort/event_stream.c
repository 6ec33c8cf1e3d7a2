#include "replay/sort/event_stream.h"

#include <inttypes.h>

#include "replay/sort/handoff.h"

enum {
    /* A batch that is used by the thread that fills it is short, so that it stays in the cache. */
    OWN_BATCH_EVENTS = 128
};

struct event_stream {
    struct timeline *timeline; /* Owned. */
    struct progress *progress;
    uint64_t total, yielded, reported;
    uint64_t latest_ns;
    struct handoff *handoff; /* Owned; NULL unless it reads ahead. */
    struct batch *batch;     /* Owned; for when it does not. */
};

struct event_stream *event_stream_open(struct timeline *timeline, uint64_t total,
                                       struct progress *progress)
{
    struct event_stream stream = {timeline, progress, total, .batch = g_new(struct batch, 1)};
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

static int fill_batch(void *context, struct batch *batch, struct error *error)
{
    struct event_stream *stream = context;
    size_t limit = batch == stream->batch ? OWN_BATCH_EVENTS : BATCH_EVENTS;
    if (timeline_fill(stream->timeline, batch, limit, error) < 0)
        return -1;
    if (batch->count == 0 && stream->yielded != stream->total)
        return fail(error, "%" PRIu64 " events were read but %" PRIu64 " came out in order",
                    stream->total, stream->yielded);
    for (const struct event *event = batch->events; event < batch->events + batch->count; event++) {
        if (G_UNLIKELY(event->time < stream->latest_ns))
            return fail(error, "time went back, from %" PRIu64 " to %" PRIu64, stream->latest_ns,
                        event->time);
        stream->latest_ns = event->time;
    }
    stream->yielded += batch->count;
    uint64_t unreported = stream->yielded - stream->reported;
    if (unreported >= BATCH_EVENTS || (unreported && stream->yielded == stream->total)) {
        stream->reported = stream->yielded;
        if (progress_advance(stream->progress, unreported, error) < 0)
            return -1;
    }
    return batch->count > 0;
}

void event_stream_read_ahead(struct event_stream *stream)
{
    stream->handoff = handoff_start(fill_batch, stream, &(struct error){0});
}

int event_stream_next(struct event_stream *stream, const struct batch **batch, struct error *error)
{
    if (stream->handoff)
        return handoff_take(stream->handoff, batch, error);
    *batch = stream->batch;
    return fill_batch(stream, stream->batch, error);
}
