#include "replay/analysis/launches.h"

#include "replay/analysis/open_ranges.h"
#include "replay/model/category.h"
#include "replay/model/entity_key.h"
#include "replay/sort/sort_queue.h"

/* The last part of the sort key, so that the likeliest launch of a correlation id comes first. */
enum launch_role {
    ROLE_CALL,
    ROLE_REGION,
    ROLE_MARKER,
    ROLE_WORK,
    ROLE_NONE,
};

/* The calls other than HSA's that are open on a thread. Each one's data is its correlation id. */
struct calling_thread {
    struct entity_key key;
    struct open_ranges calls;
};

struct launches {
    const char *temp_dir;
    struct progress *progress;
    struct sort_queue *queue; /* Owned. */
    /*
     * Owned; NULL until a call of HSA is found inside another call. It takes the ids of such pairs
     * and all further work, which then goes on to `queue` under the id of the outer call.
     */
    struct sort_queue *nested;
    GHashTable *threads; /* Owned. */
    struct calling_thread *latest_thread;

    const struct record *next; /* Borrowed from the queue: read, but not yet part of a match. */
    struct sort_key key;       /* Of the first record with the current correlation id. */
    struct launch_match match;
    struct launch_event call, work;
    uint8_t call_data[LAUNCH_DATA_MAX + VARINT_SLACK];
};

static void calling_thread_free(void *thread)
{
    open_ranges_clear(&((struct calling_thread *)thread)->calls);
    g_free(thread);
}

struct launches *launches_create(const char *temp_dir, struct progress *progress)
{
    struct launches *launches = g_new0(struct launches, 1);
    launches->temp_dir = temp_dir;
    launches->progress = progress;
    launches->queue = sort_queue_create(temp_dir, progress);
    launches->threads = entity_table_new(calling_thread_free);
    return launches;
}

void launches_destroy(struct launches *launches)
{
    if (!launches)
        return;
    sort_queue_destroy(launches->queue);
    sort_queue_destroy(launches->nested);
    g_hash_table_destroy(launches->threads);
    g_free(launches);
}

static bool is_host_event(const struct event *event)
{
    const struct event_class *class = &event_classes[event->type];
    return (class->layout == LAYOUT_call_start || class->layout == LAYOUT_instant) &&
           class->channel != CHANNEL_sample;
}

static bool is_api_category(const char *category)
{
    size_t size = strlen(category);
    return (size >= 4 && category[size - 4] == '_' &&
            (g_ascii_strcasecmp(category + size - 4, "_api") == 0 ||
             (size >= 8 && g_ascii_strcasecmp(category + size - 8, "_api_ext") == 0)));
}

bool launches_is_api_call(const struct event *event)
{
    static const char *const constructs[] = {"parallel", "task",   "work",
                                             "masked",   "thread", "dispatch"};
    enum channel channel = event_classes[event->type].channel;
    if (!is_host_event(event) || channel == CHANNEL_marker || channel == CHANNEL_kfd ||
        channel > CHANNEL_region)
        return false;
    if (channel == CHANNEL_region)
        return event->tid != EVENT_UNKNOWN && is_api_category(event->category);
    for (size_t i = 0; channel == CHANNEL_ompt && i < G_N_ELEMENTS(constructs); i++) {
        if (strstr(event->name, constructs[i]))
            return false;
    }
    return true;
}

static enum launch_role role_of(const struct event *event)
{
    if (event_starts_on_gpu(event->type))
        return ROLE_WORK;
    if (!is_host_event(event) || !event->correlation_id)
        return ROLE_NONE;
    if (launches_is_api_call(event))
        return ROLE_CALL;
    enum channel channel = event_classes[event->type].channel;
    if (channel == CHANNEL_marker)
        return ROLE_MARKER;
    bool is_on_gpu = event->tid == EVENT_UNKNOWN || category_repeats_work(event->category);
    return is_on_gpu || channel == CHANNEL_kfd ? ROLE_NONE : ROLE_REGION;
}

bool launches_is_candidate(const struct event *event)
{
    return role_of(event) < ROLE_WORK;
}

/* For a call of HSA, the correlation id of the call around it, if there is one. Otherwise 0. */
static uint64_t outer_call_of(struct launches *launches, const struct event *call)
{
    struct entity_key key = {call->run, call->pid, .number = call->tid};
    if (!launches->latest_thread || memcmp(&launches->latest_thread->key, &key, sizeof key) != 0)
        launches->latest_thread =
            entity_table_get(launches->threads, &key, sizeof(struct calling_thread));
    struct open_ranges *calls = &launches->latest_thread->calls;
    enum channel channel = event_classes[call->type].channel;
    if (channel < CHANNEL_hsa_core || channel > CHANNEL_hsa_finalize_ext) {
        open_ranges_push(calls, call->time, event_last_ns(call),
                         GSIZE_TO_POINTER(call->correlation_id));
        return 0;
    }
    const struct open_range *outer = open_ranges_innermost(calls, call->time);
    return outer ? GPOINTER_TO_SIZE(outer->data) : 0;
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
    uint64_t outer_id = role == ROLE_CALL ? outer_call_of(launches, event) : 0;
    if (outer_id && !launches->nested)
        launches->nested = sort_queue_create(launches->temp_dir, launches->progress);
    if (outer_id)
        return sort_queue_commit(launches->nested, &key,
                                 varint_put(sort_queue_room(launches->nested), outer_id), error);

    struct sort_queue *queue =
        role == ROLE_WORK && launches->nested ? launches->nested : launches->queue;
    uint8_t *at = varint_put(sort_queue_room(queue), event_classes[event->type].channel);
    at = varint_put(at, role == ROLE_WORK ? event->correlation_id : 0);
    at = varint_put(varint_put(at, (uint64_t)event->tid), event->time);
    at = varint_put(at, event_last_ns(event) - event->time);
    return sort_queue_commit(queue, &key, size ? mempcpy(at, data, size) : at, error);
}

static const struct launch_event *decode(const struct record *record, struct launch_event *event)
{
    const uint8_t *at = record->bytes;
    event->channel = (enum channel)varint_get(&at);
    event->is_api_call = record->key.minor == ROLE_CALL;
    uint64_t own_id = varint_get(&at);
    event->correlation_id = own_id ? own_id : record->key.major;
    event->tid = (int64_t)varint_get(&at);
    event->start_ns = varint_get(&at);
    event->end_ns = event->start_ns + varint_get(&at);
    event->data = at;
    event->size = record->size - (size_t)(at - record->bytes);
    return event;
}

static int move_work_to_outer_calls(struct launches *launches, struct error *error)
{
    if (sort_queue_seal(launches->nested, "linking", error) < 0)
        return -1;
    struct sort_key inner = {0};
    uint64_t outer_id = 0;
    const struct record *record;
    int status;
    while ((status = sort_queue_next(launches->nested, &record, error)) > 0) {
        struct sort_key key = record->key;
        const uint8_t *at = record->bytes;
        if (key.minor == ROLE_CALL) {
            inner = key;
            outer_id = varint_get(&at);
            continue;
        }
        if (key.major == inner.major && key.middle == inner.middle)
            key.major = outer_id;
        if (sort_queue_commit(launches->queue, &key,
                              mempcpy(sort_queue_room(launches->queue), at, record->size),
                              error) < 0)
            return -1;
    }
    g_clear_pointer(&launches->nested, sort_queue_destroy);
    return status;
}

int launches_finish(struct launches *launches, struct error *error)
{
    if (launches->nested && move_work_to_outer_calls(launches, error) < 0)
        return -1;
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
