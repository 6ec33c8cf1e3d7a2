#include "replay/lttng/firing.h"

#include <semaphore.h>

#include "replay/lttng/preload.h"

enum {
    /* The merge and LTTng's consumer have a thread each, and cannot feed more than this many. */
    OTHER_THREADS = 2,
    FIRING_THREADS_MAX = 3,
    /* Waking a thread for every batch pays only if it has this share of the events. */
    SHARE_DIVISOR = 8,
};

/* One thread's channels. All threads go through each batch at once, and each fires its own events.
 */
struct channel_group {
    const struct firing *firing;
    bool takes[EVENT_TYPE_COUNT];
    uint64_t load;
    struct worker_thread *thread; /* NULL for the first group, which the reading thread fires. */

    /* `start` publishes the batch to the thread, and `done` gives it back with `refused`. */
    sem_t start, done;
    const struct event *events;
    size_t count;
    const struct event *refused; /* An event whose tracepoint is not enabled, or NULL. */
};

static void fire_batch(struct channel_group *group, uint64_t *clock_ns)
{
    const struct clock_plan *clock = group->firing->clock;
    struct emitter emitter = {clock_ns, group->firing->emitter.fire,
                              clock->is_synced ? 0 : clock->shift.ns};
    for (const struct event *event = group->events, *end = event + group->count; event < end;
         event++) {
        if (!group->takes[event->type])
            continue;
        struct event synced;
        if (clock->is_synced)
            synced = clock_plan_event(clock, event);
        if (!emitter_fire(&emitter, clock->is_synced ? &synced : event))
            group->refused = event;
    }
}

static int fire_group(void *context, struct error *error G_GNUC_UNUSED)
{
    struct channel_group *group = context;
    while (TEMP_FAILURE_RETRY(sem_wait(&group->start)) == 0 && group->count > 0) {
        fire_batch(group, rocm_lttng_thread_clock());
        sem_post(&group->done);
    }
    return 0;
}

/* Gives each channel, the busiest first, to the group with the fewest events. */
static void divide_channels(const struct firing *firing, struct channel_group *groups,
                            unsigned count)
{
    bool is_given[CHANNEL_COUNT] = {0};
    uint64_t total = 0;
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        total += firing->channel_events[channel];
    for (unsigned round = 0; round < CHANNEL_COUNT; round++) {
        unsigned busiest = CHANNEL_COUNT;
        for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
            if (!is_given[channel] &&
                (busiest == CHANNEL_COUNT ||
                 firing->channel_events[channel] > firing->channel_events[busiest]))
                busiest = channel;
        }
        uint64_t events = firing->channel_events[busiest];
        struct channel_group *chosen = groups;
        for (struct channel_group *group = groups; group < groups + count; group++) {
            if (group->load < chosen->load && (group->load || events > total / SHARE_DIVISOR))
                chosen = group;
        }
        is_given[busiest] = true;
        chosen->load += events;
        for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++)
            chosen->takes[type] |= event_classes[type].channel == busiest;
    }
}

static int fire_batches(void *context, struct error *error)
{
    struct channel_group *groups = context;
    const struct firing *firing = groups->firing;
    unsigned count = 1;
    for (; count < FIRING_THREADS_MAX && groups[count].load; count++) {
        groups[count].thread = worker_thread_start(fire_group, &groups[count], error);
        if (!groups[count].thread)
            return -1;
    }
    const struct event *events;
    size_t size;
    int status;
    while ((status = reader_next_batch(firing->reader, &events, &size, error)) > 0) {
        for (unsigned i = 0; i < count; i++) {
            groups[i].events = events;
            groups[i].count = size;
            if (i > 0)
                sem_post(&groups[i].start);
        }
        fire_batch(groups, firing->emitter.clock_ns);
        for (unsigned i = 1; i < count; i++)
            TEMP_FAILURE_RETRY(sem_wait(&groups[i].done));
        for (unsigned i = 0; i < count; i++) {
            if (groups[i].refused)
                return fail(error, "lttng-sessiond has died or is not recording %s",
                            event_classes[groups[i].refused->type].name);
        }
        /* The consumer ends every stream at the shared clock, so that must not lag behind any. */
        *firing->emitter.clock_ns = clock_plan_time(firing->clock, events[size - 1].time);
    }
    return status;
}

int firing_run(const struct firing *firing, struct session *session, struct error *error)
{
    struct channel_group groups[FIRING_THREADS_MAX] = {0};
    for (unsigned i = 0; i < FIRING_THREADS_MAX; i++) {
        groups[i].firing = firing;
        sem_init(&groups[i].start, 0, 0);
        sem_init(&groups[i].done, 0, 0);
    }
    divide_channels(firing, groups,
                    CLAMP(firing->cores, OTHER_THREADS + 1, OTHER_THREADS + FIRING_THREADS_MAX) -
                        OTHER_THREADS);
    int status = session_fire(session, fire_batches, groups, error);
    for (unsigned i = 1; i < FIRING_THREADS_MAX && groups[i].thread; i++) {
        /* After a failure, a thread may be waiting for room for ever. An empty batch ends the rest.
         */
        if (status < 0) {
            worker_thread_abort(groups[i].thread);
        } else {
            groups[i].count = 0;
            sem_post(&groups[i].start);
        }
        worker_thread_join(groups[i].thread, NULL);
    }
    return status;
}
