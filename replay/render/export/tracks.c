#include "replay/render/export/tracks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "replay/base/hash.h"
#include "replay/base/text.h"

/* In the order shown. Each other API channel is a domain of its own. */
enum domain {
    DOMAIN_GPU,
    DOMAIN_MARKERS,
    DOMAIN_HIP,
    DOMAIN_HSA,
    DOMAIN_CHANNELS,
    DOMAIN_MEMORY = DOMAIN_CHANNELS + CHANNEL_COUNT,
    DOMAIN_SAMPLES,
    DOMAIN_COUNTERS,
};

enum {
    /* The kinds of a track are these and the other domains. */
    KIND_COPIES = -1,
    KIND_KERNELS = DOMAIN_GPU,
    COMMAND_BYTES_MAX = 80,
    RECENT_TRACKS = 256,
};

struct track {
    struct entity_key place;
    GPtrArray *lanes; /* Owned; its lanes are borrowed. */
};

struct tracks {
    struct track_setting with;
    GHashTable *groups, *tracks, *series; /* Owned, with their objects. */
    GPtrArray *group_list;                /* Owned. */
    GPtrArray *lanes;                     /* Owned, with its lanes. */
    struct track *recent[RECENT_TRACKS];
};

static enum domain domain_of(enum channel channel)
{
    switch (channel) {
    case CHANNEL_kernel_dispatch:
    case CHANNEL_memory_copy:
        return DOMAIN_GPU;
    case CHANNEL_marker:
        return DOMAIN_MARKERS;
    case CHANNEL_hip_runtime:
    case CHANNEL_hip_compiler:
        return DOMAIN_HIP;
    case CHANNEL_hsa_core:
    case CHANNEL_hsa_amd_ext:
    case CHANNEL_hsa_image_ext:
    case CHANNEL_hsa_finalize_ext:
        return DOMAIN_HSA;
    case CHANNEL_memory_allocation:
    case CHANNEL_scratch_memory:
        return DOMAIN_MEMORY;
    case CHANNEL_sample:
        return DOMAIN_SAMPLES;
    default:
        return DOMAIN_CHANNELS + channel;
    }
}

static const char *domain_name(enum domain domain)
{
    static const char *const names[] = {
        [DOMAIN_GPU] = "GPU activity",
        [DOMAIN_MARKERS] = "Markers",
        [DOMAIN_HIP] = "HIP",
        [DOMAIN_HSA] = "HSA",
        [DOMAIN_CHANNELS + CHANNEL_rccl] = "RCCL",
        [DOMAIN_CHANNELS + CHANNEL_ompt] = "OpenMP",
        [DOMAIN_CHANNELS + CHANNEL_mpi] = "MPI",
        [DOMAIN_CHANNELS + CHANNEL_kfd] = "KFD",
        [DOMAIN_CHANNELS + CHANNEL_region] = "Regions",
        [DOMAIN_MEMORY] = "Memory",
        [DOMAIN_SAMPLES] = "Samples",
        [DOMAIN_COUNTERS] = "Counters",
    };
    return names[domain] ? names[domain] : channel_names[domain - DOMAIN_CHANNELS];
}

static void group_free(void *object)
{
    g_free(((struct track_group *)object)->name);
    g_free(object);
}

static void track_free(void *object)
{
    g_ptr_array_unref(((struct track *)object)->lanes);
    g_free(object);
}

static void series_free(void *object)
{
    g_free(((struct track_series *)object)->name);
    g_free(object);
}

static void lane_free(void *object)
{
    struct track_lane *lane = object;
    g_array_unref(lane->ends);
    g_free(lane->name);
    g_free(lane);
}

struct tracks *tracks_create(const struct track_setting *setting)
{
    struct tracks *tracks = g_new0(struct tracks, 1);
    tracks->with = *setting;
    tracks->groups = entity_table_new(group_free);
    tracks->tracks = entity_table_new(track_free);
    tracks->series = entity_table_new(series_free);
    tracks->group_list = g_ptr_array_new();
    tracks->lanes = g_ptr_array_new_with_free_func(lane_free);
    return tracks;
}

void tracks_destroy(struct tracks *tracks)
{
    g_hash_table_destroy(tracks->groups);
    g_hash_table_destroy(tracks->tracks);
    g_hash_table_destroy(tracks->series);
    g_ptr_array_unref(tracks->group_list);
    g_ptr_array_unref(tracks->lanes);
    g_free(tracks);
}

/* Perfetto has one set of numbers for processes and threads, as Linux does. */
static uint32_t take_id(struct track_ids *ids, int32_t wish)
{
    ids->taken = ids->taken ? ids->taken : g_hash_table_new(NULL, NULL);
    uint32_t id = wish > 0 ? (uint32_t)wish : ++ids->last;
    while (!g_hash_table_add(ids->taken, GUINT_TO_POINTER(id)))
        id = ++ids->last;
    return id;
}

static void add_id(GString *name, const char *what, int64_t id)
{
    if (id == EVENT_UNKNOWN)
        g_string_append_printf(name, "%s ?", what);
    else
        g_string_append_printf(name, "%s %" PRId64, what, id);
}

/*
 * Ends a track's name with its `notes`, each of which starts with ", ", and frees both. Perfetto
 * puts an id after a name, which the brackets keep apart from our numbers.
 */
static char *annotate(const struct tracks *tracks, GString *name, GString *notes,
                      const struct event *event, unsigned lane)
{
    if (!tracks->with.groups_by_process) {
        add_id(notes, ", pid", event->pid);
        if (tracks->with.has_many_runs)
            add_id(notes, ", run", event->run);
    }
    if (lane)
        add_id(notes, ", lane", lane + 1);
    if (notes->len)
        g_string_append_printf(name, " (%s)", notes->str + strlen(", "));
    g_string_free(notes, TRUE);
    return g_string_free(name, FALSE);
}

static char *name_group(const struct tracks *tracks, enum domain domain, const struct event *event)
{
    GString *name = g_string_new(NULL);
    if (tracks->with.node)
        g_string_printf(name, "%s (own clock): ", tracks->with.node);
    if (!tracks->with.groups_by_process)
        return g_string_free(g_string_append(name, domain_name(domain)), FALSE);
    add_id(name, "Process", event->pid);
    if (tracks->with.has_many_runs)
        add_id(name, ", run", event->run);
    const struct event *process =
        info_index_find(tracks->with.infos, EVENT_rocm_info_process, event, 0);
    if (process && info_index_is_given(process->command))
        g_string_append_printf(name, ": %.*s",
                               (int)text_prefix(process->command, COMMAND_BYTES_MAX),
                               process->command);
    return g_string_free(name, FALSE);
}

static const struct track_group *group_of(struct tracks *tracks, enum domain domain,
                                          const struct event *event)
{
    bool is_process = tracks->with.groups_by_process;
    struct entity_key place = is_process ? (struct entity_key){.run = event->run, .pid = event->pid}
                                         : (struct entity_key){.kind = (int32_t)domain};
    struct track_group *group = entity_table_get(tracks->groups, &place, sizeof *group);
    if (!group->name) {
        group->name = name_group(tracks, domain, event);
        g_ptr_array_add(tracks->group_list, group);
    }
    return group;
}

static char *name_lane(const struct tracks *tracks, const struct entity_key *track, unsigned index,
                       const struct event *event)
{
    GString *name = g_string_new(NULL);
    GString *notes = g_string_new(NULL);
    if (track->kind <= KIND_KERNELS) {
        add_id(name, "GPU", track->agent);
        g_string_append(name, track->kind == KIND_KERNELS ? " kernels" : " copies");
        if (track->kind == KIND_KERNELS)
            add_id(notes, ", queue", track->number);
    } else {
        const struct event *thread =
            info_index_find(tracks->with.infos, EVENT_rocm_info_thread, event, event->tid);
        add_id(name, "Thread", event->tid);
        if (thread && info_index_is_given(thread->name) && !g_str_equal(thread->name, name->str))
            g_string_append_printf(notes, ", %s", thread->name);
        if (tracks->with.groups_by_process)
            g_string_append_printf(name, " %s", domain_name((enum domain)track->kind));
    }
    return annotate(tracks, name, notes, event, index);
}

static void add_lane(struct tracks *tracks, struct track *track, const struct event *event)
{
    struct track_lane *lane = g_new0(struct track_lane, 1);
    lane->group = group_of(tracks, domain_of(event_classes[event->type].channel), event);
    lane->track = &track->place;
    lane->index = track->lanes->len;
    lane->name = name_lane(tracks, lane->track, lane->index, event);
    lane->ends = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_ptr_array_add(track->lanes, lane);
    g_ptr_array_add(tracks->lanes, lane);
}

static struct track *track_of(struct tracks *tracks, const struct event *event)
{
    enum channel channel = event_classes[event->type].channel;
    struct entity_key place = {event->run, event->pid, (int32_t)domain_of(channel), 0, event->tid};
    if (channel == CHANNEL_kernel_dispatch)
        place = (struct entity_key){event->run, event->pid, KIND_KERNELS, event->agent,
                                    event->queue_id};
    else if (channel == CHANNEL_memory_copy)
        place = (struct entity_key){event->run, event->pid, KIND_COPIES, event->agent, 0};

    uint64_t mix = (uint64_t)place.number + 7 * (uint64_t)place.kind + 59 * (uint64_t)place.agent +
                   31 * (uint64_t)place.run;
    struct track **recent = &tracks->recent[mix % RECENT_TRACKS];
    if (!*recent || memcmp(&(*recent)->place, &place, sizeof place) != 0) {
        *recent = entity_table_get(tracks->tracks, &place, sizeof **recent);
        (*recent)->lanes = (*recent)->lanes ? (*recent)->lanes : g_ptr_array_new();
    }
    return *recent;
}

/* A call may lie within another. GPU work that does is no part of the other, so it goes beside. */
static bool claim(struct track_lane *lane, uint64_t start, uint64_t end, bool nests)
{
    const uint64_t *ends = (void *)lane->ends->data;
    unsigned open = lane->ends->len;
    while (open > 0 && ends[open - 1] <= start)
        open--;
    if (open > 0 && (!nests || ends[open - 1] < end))
        return false;
    if (open + 1 != lane->ends->len)
        g_array_set_size(lane->ends, open + 1);
    g_array_index(lane->ends, uint64_t, open) = end;
    return true;
}

const struct track_lane *tracks_lane(struct tracks *tracks, const struct event *event)
{
    struct track *track = track_of(tracks, event);
    uint64_t end = event_last_ns(event);
    for (unsigned i = 0;; i++) {
        if (i == track->lanes->len)
            add_lane(tracks, track, event);
        if (claim(track->lanes->pdata[i], event->time, end, !event_starts_on_gpu(event->type)))
            return track->lanes->pdata[i];
    }
}

static char *name_series(const struct tracks *tracks, const struct event *event, int64_t tid)
{
    enum channel channel = event_classes[event->type].channel;
    GString *name = g_string_new(NULL);
    GString *notes = g_string_new(NULL);
    if (event->agent != EVENT_UNKNOWN)
        g_string_printf(name, "%s %d ", event->agent_type, event->agent);
    if (channel == CHANNEL_counter) {
        const struct event *counter =
            info_index_find(tracks->with.infos, EVENT_rocm_info_counter, event, event->counter_id);
        g_string_append(name, event->name);
        if (counter && info_index_is_given(counter->units))
            g_string_append_printf(notes, ", %s", counter->units);
    } else {
        g_string_append(name,
                        channel == CHANNEL_scratch_memory ? "scratch bytes" : "allocated bytes");
    }
    if (tid != EVENT_UNKNOWN)
        add_id(notes, ", thread", tid);
    return annotate(tracks, name, notes, event, 0);
}

struct track_series *tracks_series(struct tracks *tracks, const struct event *event)
{
    enum channel channel = event_classes[event->type].channel;
    bool is_counter = channel == CHANNEL_counter;
    /* A GPU's counter is one series, whichever thread launched the kernel. */
    int64_t tid = is_counter && !g_str_equal(event->agent_type, "GPU") ? event->tid : EVENT_UNKNOWN;
    uint64_t hash = (uint64_t)tid;
    if (event->agent != EVENT_UNKNOWN)
        hash = hash_bytes(hash, event->agent_type, strlen(event->agent_type));
    if (is_counter)
        hash = hash_bytes(hash, event->name, strlen(event->name));
    struct entity_key place = {event->run, event->pid, (int32_t)channel, event->agent,
                               (int64_t)hash};
    struct track_series *series = entity_table_get(tracks->series, &place, sizeof *series);
    if (!series->name) {
        series->name = name_series(tracks, event, tid);
        series->group = group_of(tracks, is_counter ? DOMAIN_COUNTERS : DOMAIN_MEMORY, event);
    }
    return series;
}

static int compare_numbers(const int64_t *left, const int64_t *right, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

static int compare_groups(const void *left, const void *right)
{
    const struct entity_key *a = *(void *const *)left;
    const struct entity_key *b = *(void *const *)right;
    return compare_numbers((int64_t[]){a->kind, a->run, a->pid},
                           (int64_t[]){b->kind, b->run, b->pid}, 3);
}

/* GPUs come first, each with all that it does, and then threads, each with all its domains. */
#define LANE_ORDER(lane, track)                                                         \
    (int64_t[])                                                                         \
    {                                                                                   \
        (track)->kind > KIND_KERNELS, (track)->agent, (track)->run, (track)->pid,       \
            (track)->kind == KIND_COPIES, (track)->number, (track)->kind, (lane)->index \
    }

static int compare_lanes(const void *left, const void *right)
{
    const struct track_lane *a = *(void *const *)left;
    const struct track_lane *b = *(void *const *)right;
    return compare_numbers(LANE_ORDER(a, a->track), LANE_ORDER(b, b->track), 8);
}

/* Perfetto orders by id, whatever the sort index says. */
void tracks_settle(struct tracks *tracks, struct track_ids *ids)
{
    g_ptr_array_sort(tracks->group_list, compare_groups);
    for (unsigned i = 0; i < tracks->group_list->len; i++) {
        struct track_group *group = tracks->group_list->pdata[i];
        group->id = take_id(ids, group->place.pid);
    }
    g_ptr_array_sort(tracks->lanes, compare_lanes);
    for (unsigned i = 0; i < tracks->lanes->len; i++) {
        struct track_lane *lane = tracks->lanes->pdata[i];
        lane->address_size =
            (size_t)snprintf(lane->address, sizeof lane->address, ",\"pid\":%u,\"tid\":%u",
                             lane->group->id, take_id(ids, 0));
        g_array_set_size(lane->ends, 0);
    }
}

const GPtrArray *tracks_groups(const struct tracks *tracks)
{
    return tracks->group_list;
}

const GPtrArray *tracks_lanes(const struct tracks *tracks)
{
    return tracks->lanes;
}
