#include "replay/sort/timeline.h"

#include <glib.h>

#include "replay/base/heap.h"
#include "replay/model/entity_key.h"
#include "replay/model/event_class.h"
#include "replay/sort/event_codec.h"
#include "replay/sort/lanes.h"

G_STATIC_ASSERT((int)EVENT_SIZE_MAX <= (int)RECORD_SIZE_MAX);
G_STATIC_ASSERT((int)CHANNEL_GROUP_COUNT <= (int)SORTER_BUCKETS);

enum {
    /* The members of an event that an end needs come first. */
    END_SIZE = offsetof(struct event, duration),
    SOURCES_MAX = 3,
};

/* An interval whose start event has been produced, and whose end event has not. */
struct open_interval {
    uint64_t end_ns;
    uint64_t sequence;
    char *name; /* Owned; NULL if the event's name is in the pool. */
    char event[END_SIZE];
};

static inline bool ends_before(const struct open_interval *a, const struct open_interval *b)
{
    return a->end_ns != b->end_ns ? a->end_ns < b->end_ns : a->sequence > b->sequence;
}

HEAP_DEFINE(interval_heap, struct open_interval, ends_before)

/* The lanes of a thread, of a queue's kernels, or of a queue's copies. */
struct lane_track {
    struct entity_key key;
    struct lanes lanes;
};

static void lane_track_free(void *track)
{
    lanes_clear(&((struct lane_track *)track)->lanes);
    g_free(track);
}

struct timeline {
    struct {
        struct merge *merge; /* Owned. */
        bool is_carried;
    } sources[SOURCES_MAX];
    unsigned source_count, drained;
    const struct record *next; /* Borrowed from a merge; NULL when none is waiting. */
    uint64_t next_ns;
    const struct string_pool *pool; /* Borrowed. */
    uint64_t first_ns;
    bool skips_ends;
    GHashTable *tracks;                 /* Owned: of `struct lane_track`. */
    struct lane_track *latest_track[2]; /* Of a thread, and of a GPU. */

    struct interval_heap open; /* Owned. */
    uint64_t sequence;
};

int timeline_store(struct sort_writer *writer, const struct event *event,
                   const struct string_pool *pool, struct error *error)
{
    struct sort_key key = {event->time, 0, 0};
    if (event_is_start(event->type)) {
        key.middle = INT64_MAX - event->duration;
        key.minor = event->correlation_id;
    } else {
        key.middle = INT64_MAX;
    }
    return sort_writer_commit(writer, &key,
                              event_codec_encode(sort_writer_room(writer), event, pool), error);
}

struct timeline *timeline_open(const struct string_pool *pool, uint64_t first_ns)
{
    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->pool = pool;
    timeline->first_ns = first_ns;
    timeline->tracks = entity_table_new(lane_track_free);
    return timeline;
}

void timeline_append(struct timeline *timeline, struct merge *merge, bool is_carried)
{
    g_assert(timeline->source_count < SOURCES_MAX);
    timeline->sources[timeline->source_count].merge = merge;
    timeline->sources[timeline->source_count++].is_carried = is_carried;
}

void timeline_skip_ends(struct timeline *timeline)
{
    timeline->skips_ends = true;
}

void timeline_close(struct timeline *timeline)
{
    if (!timeline)
        return;
    for (size_t i = 0; i < timeline->open.count; i++)
        g_free(timeline->open.items[i].name);
    g_free(timeline->open.items);
    g_hash_table_destroy(timeline->tracks);
    for (unsigned i = 0; i < timeline->source_count; i++)
        merge_close(timeline->sources[i].merge);
    g_free(timeline);
}

static uint32_t assign_lane(struct timeline *timeline, const struct event *start)
{
    bool on_gpu = event_starts_on_gpu(start->type);
    bool is_call = !on_gpu && event_classes[start->type].channel != CHANNEL_analysis;
    struct entity_key key = {start->run, start->pid, -1, 0, start->tid};
    if (on_gpu)
        key =
            (struct entity_key){start->run, start->pid, start->type, start->agent, start->queue_id};
    else if (!is_call)
        key = (struct entity_key){start->run, start->pid, start->type, start->agent, start->tid};
    struct lane_track **track = &timeline->latest_track[on_gpu];
    if (!*track || memcmp(&(*track)->key, &key, sizeof key) != 0)
        *track = entity_table_get(timeline->tracks, &key, sizeof **track);
    return lanes_assign(&(*track)->lanes, start->time, start->time + start->duration, is_call);
}

static void remember_end(struct timeline *timeline, const struct event *start)
{
    struct open_interval interval = {
        .end_ns = start->time + start->duration,
        .sequence = timeline->sequence++,
        .name = string_pool_holds(timeline->pool, start->name) ? NULL : g_strdup(start->name),
    };
    memcpy(interval.event, start, END_SIZE);
    interval_heap_push(&timeline->open, &interval);
}

static char *take_end(struct timeline *timeline, struct event *event, char *room)
{
    const struct open_interval *first = timeline->open.items;
    memcpy(event, first->event, END_SIZE);
    event->time = first->end_ns;
    event->type = event_end_of(event->type);
    if (first->name) {
        event->name = room;
        room = stpcpy(room, first->name) + 1;
        g_free(first->name);
    }
    interval_heap_pop(&timeline->open);
    return room;
}

static char *take_stored(struct timeline *timeline, struct event *event, char *room)
{
    room = event_codec_decode(timeline->next->bytes, event, timeline->pool, room);
    event->time = MAX(timeline->next_ns, timeline->first_ns);
    timeline->next = NULL;
    if (event_classes[event->type].channel != CHANNEL_info)
        event->name_hash = string_pool_hash(timeline->pool, event->name);
    if (event_is_start(event->type) && !timeline->skips_ends) {
        event->lane = assign_lane(timeline, event);
        remember_end(timeline, event);
    }
    return room;
}

static inline int fetch(struct timeline *timeline, struct error *error)
{
    for (; timeline->drained < timeline->source_count; timeline->drained++) {
        const struct record *record;
        int status = merge_next(timeline->sources[timeline->drained].merge, &record, error);
        if (status > 0) {
            timeline->next = record;
            timeline->next_ns = timeline->sources[timeline->drained].is_carried ? record->key.middle
                                                                                : record->key.major;
        }
        if (status != 0)
            return status;
    }
    return 0;
}

int timeline_fill(struct timeline *timeline, struct batch *batch, size_t limit, struct error *error)
{
    char *room = batch->text;
    size_t count = 0;
    while (count < limit && room <= batch->text + BATCH_TEXT) {
        if (!timeline->next && fetch(timeline, error) < 0)
            return -1;
        if (timeline->open.count &&
            (!timeline->next || timeline->open.items[0].end_ns <= timeline->next_ns))
            room = take_end(timeline, &batch->events[count++], room);
        else if (timeline->next)
            room = take_stored(timeline, &batch->events[count++], room);
        else
            break;
    }
    batch->count = count;
    return 0;
}
