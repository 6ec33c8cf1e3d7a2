#include "replay/lttng/firing.h"

#include "replay/lttng/preload.h"

/* What the firing threads share. Each takes the next group when it has finished one. */
struct group_queue {
    const struct firing *firing;
    struct event_stream *streams[CHANNEL_GROUP_COUNT]; /* Owned. */
    unsigned count;
    unsigned next;                                      /* Atomic. */
    uint64_t last_ns[CHANNEL_GROUP_COUNT];              /* On the trace's clock. */
    struct worker_thread *helpers[CHANNEL_GROUP_COUNT]; /* Owned; NULL once they have ended. */
};

static int fire_batch(const struct firing *firing, const struct emitter *emitter,
                      const struct batch *batch, struct error *error)
{
    bool is_synced = firing->clock->is_synced;
    for (const struct event *event = batch->events, *end = event + batch->count; event < end;
         event++) {
        struct event synced;
        if (is_synced)
            synced = clock_plan_event(firing->clock, event);
        if (!emitter_fire(emitter, is_synced ? &synced : event))
            return fail(error, "lttng-sessiond has died or is not recording %s",
                        event_classes[event->type].name);
    }
    return 0;
}

static int fire_groups(void *context, struct error *error)
{
    struct group_queue *queue = context;
    const struct clock_plan *clock = queue->firing->clock;
    struct emitter emitter = {rocm_lttng_thread_clock(), queue->firing->emitter.fire,
                              clock->is_synced ? 0 : clock->shift.ns};
    for (unsigned group; (group = uatomic_add_return(&queue->next, 1) - 1) < queue->count;) {
        int status;
        do {
            const struct batch *batch;
            worker_thread_defer_abort(true);
            status = event_stream_next(queue->streams[group], &batch, error);
            worker_thread_defer_abort(false);
            if (status < 0 || (status > 0 && fire_batch(queue->firing, &emitter, batch, error) < 0))
                return -1;
        } while (status > 0);
        queue->last_ns[group] = *emitter.clock_ns;
    }
    return 0;
}

static int fire_on_threads(void *context, struct error *error)
{
    struct group_queue *queue = context;
    /* If a thread cannot be started, the others do its share. */
    worker_thread_defer_abort(true);
    for (unsigned i = 1; i < MIN(queue->firing->threads, queue->count); i++)
        queue->helpers[i] = worker_thread_start(fire_groups, queue, &(struct error){0});
    worker_thread_defer_abort(false);
    int status = fire_groups(queue, error);
    for (unsigned i = 1; status == 0 && i < queue->count; i++) {
        if (queue->helpers[i])
            status = worker_thread_join(queue->helpers[i], error);
        queue->helpers[i] = NULL;
    }
    return status;
}

int firing_run(const struct firing *firing, struct session *session, struct error *error)
{
    struct group_queue queue = {firing, .count = reader_group_count(firing->reader)};
    for (unsigned group = 0; group < queue.count; group++) {
        queue.streams[group] = reader_open_stream(firing->reader, group);
        /* LTTng's consumer takes a core too. */
        if (firing->cores > 2 * queue.count)
            event_stream_read_ahead(queue.streams[group]);
    }
    int status = session_fire(session, fire_on_threads, &queue, error);
    /* After a failure, a thread may be waiting for room for ever. */
    for (unsigned i = 0; i < queue.count; i++) {
        if (!queue.helpers[i])
            continue;
        worker_thread_abort(queue.helpers[i]);
        worker_thread_join(queue.helpers[i], NULL);
    }
    /* The consumer ends every stream at the shared clock, so that must not lag behind any. */
    for (unsigned group = 0; group < queue.count; group++) {
        *firing->emitter.clock_ns = MAX(*firing->emitter.clock_ns, queue.last_ns[group]);
        event_stream_close(queue.streams[group]);
    }
    return status;
}
