#include "replay/sort/lanes.h"

#include "replay/model/entity_key.h"
#include "replay/model/event_class.h"

/* A thread, or a queue's kernels, or a queue's copies. */
struct track {
    struct entity_key place;
    uint64_t *ends; /* Owned. When each lane's latest interval ends. */
    uint32_t count, capacity;
};

struct lanes {
    GHashTable *tracks; /* Owned. */
};

static void track_free(void *object)
{
    struct track *track = object;
    g_free(track->ends);
    g_free(track);
}

struct lanes *lanes_create(void)
{
    struct lanes *lanes = g_new(struct lanes, 1);
    lanes->tracks = entity_table_new(track_free);
    return lanes;
}

void lanes_destroy(struct lanes *lanes)
{
    if (!lanes)
        return;
    g_hash_table_destroy(lanes->tracks);
    g_free(lanes);
}

uint32_t lanes_assign(struct lanes *lanes, const struct event *start)
{
    bool on_gpu = event_starts_on_gpu(start->type);
    struct entity_key place = {start->run, start->pid, -1, 0, start->tid};
    if (on_gpu)
        place =
            (struct entity_key){start->run, start->pid, start->type, start->agent, start->queue_id};
    struct track *track = entity_table_get(lanes->tracks, &place, sizeof *track);

    uint64_t end = start->time + start->duration;
    while (track->count > 0 && track->ends[track->count - 1] < start->time)
        track->count--;

    /* A call goes above every interval that contains it; GPU work does not nest. */
    uint32_t lane = on_gpu ? 0 : track->count;
    while (lane > 0 && track->ends[lane - 1] < end)
        lane--;
    while (lane < track->count && track->ends[lane] > start->time)
        lane++;

    /* An interval of no length is over before the next one starts. */
    if (start->duration == 0)
        return lane;
    if (lane == track->capacity) {
        track->capacity = MAX(8, 2 * track->capacity);
        track->ends = g_renew(uint64_t, track->ends, track->capacity);
    }
    track->count = MAX(track->count, lane + 1);
    track->ends[lane] = end;
    return lane;
}
