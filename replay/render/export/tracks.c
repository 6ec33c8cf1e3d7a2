#include "replay/render/export/tracks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "replay/base/hash.h"
#include "replay/base/numbers.h"
#include "replay/base/text.h"
#include "replay/sort/lanes.h"

/* The groups of tracks, in the order shown. Every other API channel is a domain of its own. */
enum track_domain {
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
    /* The `kind` in a track's key is one of these, which are a GPU's, or a domain. */
    KIND_STEPS = -4,
    KIND_WAITS,
    KIND_IDLE,
    KIND_COPIES,
    KIND_KERNELS = DOMAIN_GPU,
    COMMAND_BYTES_MAX = 80,
};

/* A thread's events of one domain, a queue's kernels, or a GPU's copies or diagnoses. */
struct export_track {
    struct entity_key key;
    GPtrArray *lanes; /* Owned; its lanes are borrowed. */
    /* For each lane, the end of its innermost open slice; UINT64_MAX if none is open. */
    struct lanes innermost;
};

static enum track_domain domain_of(enum channel channel)
{
    switch (channel) {
    case CHANNEL_kernel_dispatch:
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

static const char *domain_name(enum track_domain domain)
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
        [DOMAIN_CHANNELS + CHANNEL_python] = "Python",
        [DOMAIN_CHANNELS + CHANNEL_analysis] = "Linux",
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
    struct export_track *track = object;
    g_ptr_array_unref(track->lanes);
    lanes_clear(&track->innermost);
    g_free(track);
}

static void series_free(void *object)
{
    g_free(((struct track_series *)object)->name);
    g_free(object);
}

static void lane_free(void *object)
{
    struct track_lane *lane = object;
    open_ranges_clear(&lane->slices);
    g_free(lane->name);
    g_free(lane);
}

void tracks_init(struct tracks *tracks, const struct track_options *options)
{
    *tracks = (struct tracks){.options = *options, .infos = info_index_create()};
    tracks->groups = entity_table_new(group_free);
    tracks->tracks = entity_table_new(track_free);
    tracks->series = entity_table_new(series_free);
    tracks->group_list = g_ptr_array_new();
    tracks->lanes = g_ptr_array_new_with_free_func(lane_free);
}

void tracks_clear(struct tracks *tracks)
{
    if (!tracks->infos)
        return;
    g_clear_pointer(&tracks->infos, info_index_destroy);
    g_hash_table_destroy(tracks->groups);
    g_hash_table_destroy(tracks->tracks);
    g_hash_table_destroy(tracks->series);
    g_ptr_array_unref(tracks->group_list);
    g_ptr_array_unref(tracks->lanes);
}

/* Perfetto has one set of numbers for processes and threads, as Linux does. */
static uint32_t allocate_id(struct track_ids *ids, int32_t preferred)
{
    ids->taken = ids->taken ? ids->taken : g_hash_table_new(NULL, NULL);
    uint32_t id = preferred > 0 ? (uint32_t)preferred : ++ids->last;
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

static int32_t rank_of(const struct tracks *tracks, const struct event *event)
{
    const struct run *run = tracks->options.inputs->runs->pdata[event->run];
    return run->origin.has_rank ? run->origin.rank : EVENT_UNKNOWN;
}

/*
 * Ends a track's name with its `notes`, each of which starts with ", ", and frees both. Perfetto
 * puts an id after a name, which the brackets keep apart from our numbers.
 */
static char *annotate(const struct tracks *tracks, GString *name, GString *notes,
                      const struct event *event, unsigned lane)
{
    if (!tracks->options.groups_by_process) {
        if (rank_of(tracks, event) != EVENT_UNKNOWN)
            add_id(notes, ", rank", rank_of(tracks, event));
        add_id(notes, ", pid", event->pid);
        if (tracks->options.node->runs->len > 1)
            add_id(notes, ", run", event->run);
    }
    if (lane)
        add_id(notes, ", lane", lane + 1);
    if (notes->len)
        g_string_append_printf(name, " (%s)", notes->str + strlen(", "));
    g_string_free(notes, TRUE);
    return g_string_free(name, FALSE);
}

static char *name_group(const struct tracks *tracks, enum track_domain domain,
                        const struct event *event)
{
    GString *name = g_string_new(NULL);
    if (tracks->options.inputs->nodes->len > 1)
        g_string_printf(name, "%s%s: ", tracks->options.node->name,
                        tracks->options.has_own_clock ? " (own clock)" : "");
    if (!tracks->options.groups_by_process)
        return g_string_free(g_string_append(name, domain_name(domain)), FALSE);
    if (rank_of(tracks, event) != EVENT_UNKNOWN)
        g_string_append_printf(name, "Rank %d, ", rank_of(tracks, event));
    add_id(name, "Process", event->pid);
    if (tracks->options.node->runs->len > 1)
        add_id(name, ", run", event->run);
    const struct event *process = info_index_find(tracks->infos, EVENT_rocm_info_process, event, 0);
    if (process && info_index_is_given(process->command))
        g_string_append_printf(name, ": %.*s",
                               (int)text_prefix(process->command, COMMAND_BYTES_MAX),
                               process->command);
    return g_string_free(name, FALSE);
}

static const struct track_group *group_of(struct tracks *tracks, enum track_domain domain,
                                          const struct event *event)
{
    bool is_process = tracks->options.groups_by_process;
    struct entity_key key = is_process ? (struct entity_key){.run = event->run, .pid = event->pid}
                                       : (struct entity_key){.kind = (int32_t)domain};
    struct track_group *group = entity_table_get(tracks->groups, &key, sizeof *group);
    if (!group->name) {
        group->rank = is_process ? rank_of(tracks, event) : EVENT_UNKNOWN;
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
        static const char *const words[] = {"kernels", "copies", "idle", "waits for", "steps"};
        g_string_append_printf(name, " %s", words[-track->kind]);
        if (track->kind == KIND_KERNELS)
            add_id(notes, ", queue", track->number);
    } else {
        const struct event *thread =
            info_index_find(tracks->infos, EVENT_rocm_info_thread, event, event->tid);
        add_id(name, "Thread", event->tid);
        if (thread && info_index_is_given(thread->name) && !g_str_equal(thread->name, name->str))
            g_string_append_printf(notes, ", %s", thread->name);
        if (tracks->options.groups_by_process)
            g_string_append_printf(name, " %s", domain_name((enum track_domain)track->kind));
    }
    return annotate(tracks, name, notes, event, index);
}

static void add_lane(struct tracks *tracks, struct export_track *track, const struct event *event)
{
    struct track_lane *lane = g_new0(struct track_lane, 1);
    lane->group = group_of(tracks, (enum track_domain)MAX(track->key.kind, DOMAIN_GPU), event);
    lane->track = &track->key;
    lane->rank = rank_of(tracks, event);
    lane->index = track->lanes->len;
    lane->name = name_lane(tracks, lane->track, lane->index, event);
    g_ptr_array_add(track->lanes, lane);
    g_ptr_array_add(tracks->lanes, lane);
}

static int32_t kind_of(enum event_type type)
{
    switch (type) {
    case EVENT_rocm_gpu_memory_copy_start:
        return KIND_COPIES;
    case EVENT_rocm_analysis_idle_start:
        return KIND_IDLE;
    case EVENT_rocm_analysis_wait_start:
        return KIND_WAITS;
    case EVENT_rocm_analysis_step_start:
        return KIND_STEPS;
    default:
        return (int32_t)domain_of(event_classes[type].channel);
    }
}

static struct export_track *track_of(struct tracks *tracks, const struct event *event)
{
    struct entity_key key = {event->run, event->pid, kind_of(event->type), 0, event->tid};
    if (key.kind <= KIND_KERNELS) {
        key.agent = event->agent;
        key.number = key.kind == KIND_KERNELS ? event->queue_id : 0;
    }

    uint64_t mix = (uint64_t)key.number + 7 * (uint64_t)key.kind + 59 * (uint64_t)key.agent +
                   31 * (uint64_t)key.run;
    struct export_track **recent = &tracks->recent[mix % RECENT_TRACKS];
    if (!*recent || memcmp(&(*recent)->key, &key, sizeof key) != 0) {
        *recent = entity_table_get(tracks->tracks, &key, sizeof **recent);
        (*recent)->lanes = (*recent)->lanes ? (*recent)->lanes : g_ptr_array_new();
    }
    return *recent;
}

/*
 * A call takes the first lane that is empty, or whose innermost slice contains it. GPU work that
 * lies within other work is no part of it, so it needs an empty lane.
 */
const struct track_lane *tracks_lane(struct tracks *tracks, const struct event *event)
{
    struct export_track *track = track_of(tracks, event);
    uint64_t end_ns = event_last_ns(event);
    uint32_t i = 0;
    while ((i = lanes_first_ended(&track->innermost, i, event->time)) < track->lanes->len) {
        struct track_lane *lane = track->lanes->pdata[i];
        const struct open_range *slice = open_ranges_innermost(&lane->slices, event->time);
        lanes_set(&track->innermost, i++, slice ? slice->end_ns : UINT64_MAX);
    }
    i = lanes_first_lasting(&track->innermost,
                            track->key.kind <= KIND_KERNELS ? UINT64_MAX : end_ns);
    if (i >= track->lanes->len) {
        i = track->lanes->len;
        add_lane(tracks, track, event);
    }
    struct track_lane *lane = track->lanes->pdata[i];
    open_ranges_push(&lane->slices, event->time, end_ns, NULL);
    lanes_set(&track->innermost, i, end_ns);
    return lane;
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
            info_index_find(tracks->infos, EVENT_rocm_info_counter, event, event->counter_id);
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
    struct entity_key key = {event->run, event->pid, (int32_t)channel, event->agent, (int64_t)hash};
    struct track_series *series = entity_table_get(tracks->series, &key, sizeof *series);
    if (!series->name) {
        series->name = name_series(tracks, event, tid);
        series->group = group_of(tracks, is_counter ? DOMAIN_COUNTERS : DOMAIN_MEMORY, event);
    }
    return series;
}

static int compare_groups(const void *left, const void *right)
{
    const struct track_group *a = *(void *const *)left;
    const struct track_group *b = *(void *const *)right;
    return FIRST_ORDER(ORDER(a->key.kind, b->key.kind), ORDER(a->rank, b->rank),
                       ORDER(a->key.run, b->key.run), ORDER(a->key.pid, b->key.pid));
}

/* GPUs come first, each with all that it does, and then threads, each with all its domains. */
static int compare_lanes(const void *left, const void *right)
{
    const struct track_lane *a = *(void *const *)left;
    const struct track_lane *b = *(void *const *)right;
    const struct entity_key *x = a->track;
    const struct entity_key *y = b->track;
    return FIRST_ORDER(
        ORDER(x->kind > KIND_KERNELS, y->kind > KIND_KERNELS), ORDER(a->rank, b->rank),
        ORDER(x->agent, y->agent), ORDER(x->run, y->run), ORDER(x->pid, y->pid),
        ORDER(MIN(y->kind, KIND_KERNELS), MIN(x->kind, KIND_KERNELS)), ORDER(x->number, y->number),
        ORDER(x->kind, y->kind), ORDER(a->index, b->index));
}

static void empty_track(void *object, void *same G_GNUC_UNUSED, void *unused G_GNUC_UNUSED)
{
    struct export_track *track = object;
    for (unsigned i = 0; i < track->lanes->len; i++)
        lanes_set(&track->innermost, i, UINT64_MAX);
}

/* Perfetto orders by id, whatever the sort index says. */
void tracks_assign_ids(struct tracks *tracks, struct track_ids *ids)
{
    g_ptr_array_sort(tracks->group_list, compare_groups);
    for (unsigned i = 0; i < tracks->group_list->len; i++) {
        struct track_group *group = tracks->group_list->pdata[i];
        group->id = allocate_id(ids, group->rank == EVENT_UNKNOWN ? group->key.pid : 0);
    }
    g_ptr_array_sort(tracks->lanes, compare_lanes);
    for (unsigned i = 0; i < tracks->lanes->len; i++) {
        struct track_lane *lane = tracks->lanes->pdata[i];
        lane->address_size =
            (size_t)snprintf(lane->address, sizeof lane->address, ",\"pid\":%u,\"tid\":%u",
                             lane->group->id, allocate_id(ids, 0));
        open_ranges_clear(&lane->slices);
    }
    g_hash_table_foreach(tracks->tracks, empty_track, NULL);
}
