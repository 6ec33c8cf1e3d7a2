#include "replay/analysis/launches.h"

#include "replay/model/category.h"
#include "replay/sort/sort_queue.h"

/* The last part of the sort key, so that the likeliest launch of a correlation id comes first. */
enum launch_role {
    ROLE_CALL,
    ROLE_REGION,
    ROLE_WORK,
    ROLE_NONE,
};

struct launches {
    struct sort_queue *queue;  /* Owned. */
    const struct record *next; /* Borrowed from the queue: read, but not yet part of a match. */
    struct sort_key key;       /* Of the first record with the current correlation id. */
    struct launch_match match;
    struct launch_event call, work;
    uint8_t call_data[LAUNCH_DATA_MAX + VARINT_SLACK];
};

struct launches *launches_create(const char *temp_dir, struct progress *progress)
{
    struct launches *launches = g_new0(struct launches, 1);
    launches->queue = sort_queue_create(temp_dir, progress);
    return launches;
}

void launches_destroy(struct launches *launches)
{
    if (!launches)
        return;
    sort_queue_destroy(launches->queue);
    g_free(launches);
}

static enum launch_role role_of(const struct event *event)
{
    const struct event_class *class = &event_classes[event->type];
    if (event_starts_on_gpu(event->type))
        return ROLE_WORK;
    if ((class->layout != LAYOUT_call_start && class->layout != LAYOUT_instant) ||
        class->channel == CHANNEL_sample || !event->correlation_id)
        return ROLE_NONE;
    if (class->channel != CHANNEL_region)
        return ROLE_CALL;
    return category_repeats_work(event->category) ? ROLE_NONE : ROLE_REGION;
}

bool launches_is_candidate(const struct event *event)
{
    return role_of(event) < ROLE_WORK;
}

int launches_add(struct launches *launches, const struct event *event, const void *data,
                 size_t size, struct error *error)
{
    enum launch_role role = role_of(event);
    if (role == ROLE_NONE)
        return 0;
    g_assert(size <= LAUNCH_DATA_MAX);
    struct sort_key key = {event->correlation_id, (uint64_t)event->run << 32 | (uint32_t)event->pid,
                           role};
    uint8_t *at = varint_put(sort_queue_room(launches->queue), event_classes[event->type].channel);
    at = varint_put(varint_put(at, (uint64_t)event->tid), event->time);
    at = varint_put(at, event_last_ns(event) - event->time);
    return sort_queue_commit(launches->queue, &key, size ? mempcpy(at, data, size) : at, error);
}

static const struct launch_event *decode(const struct record *record, struct launch_event *event)
{
    const uint8_t *at = record->bytes;
    event->channel = (enum channel)varint_get(&at);
    event->tid = (int64_t)varint_get(&at);
    event->start_ns = varint_get(&at);
    event->end_ns = event->start_ns + varint_get(&at);
    event->data = at;
    event->size = record->size - (size_t)(at - record->bytes);
    return event;
}

int launches_seal(struct launches *launches, unsigned workers G_GNUC_UNUSED, struct error *error)
{
    return sort_queue_seal(launches->queue, "linking", error);
}

/* Makes `next` the first unused record. Returns 0 if there is none. */
static int peek(struct launches *launches, struct error *error)
{
    int status = launches->next ? 1 : sort_queue_next(launches->queue, &launches->next, error);
    if (status <= 0)
        launches->next = NULL;
    return status;
}

static bool next_has_same_id(const struct launches *launches)
{
    const struct record *next = launches->next;
    return next && next->key.major && next->key.major == launches->key.major &&
           next->key.middle == launches->key.middle;
}

/* Takes the launch of a new correlation id, if it has one, and skips its other calls. */
static int take_call(struct launches *launches, struct error *error)
{
    launches->key = launches->next->key;
    launches->match = (struct launch_match){.run = (uint32_t)(launches->key.middle >> 32),
                                            .pid = (int32_t)launches->key.middle,
                                            .is_first = true};
    if (launches->key.minor == ROLE_WORK)
        return 0;
    launches->match.call = decode(launches->next, &launches->call);
    launches->call.data = memcpy(launches->call_data, launches->call.data, launches->call.size);
    do {
        launches->next = NULL;
        if (peek(launches, error) < 0)
            return -1;
    } while (next_has_same_id(launches) && launches->next->key.minor != ROLE_WORK);
    return 0;
}

int launches_next(struct launches *launches, const struct launch_match **match, struct error *error)
{
    int status = peek(launches, error);
    if (status <= 0)
        return status;
    launches->match.is_first = false;
    if (!next_has_same_id(launches) && take_call(launches, error) < 0)
        return -1;
    if (!launches->match.call || next_has_same_id(launches))
        launches->match.work = decode(g_steal_pointer(&launches->next), &launches->work);
    *match = &launches->match;
    return 1;
}
