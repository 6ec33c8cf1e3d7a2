#include "replay/analysis/findings/stalls.h"

#include <string.h>

#include "replay/analysis/group_by.h"
#include "replay/analysis/range_names.h"
#include "replay/base/hash.h"
#include "replay/base/numbers.h"
#include "replay/input/name_inference.h"

enum {
    /* A new chunk has room for the GPU's intervals so far, divided by this number. */
    CHUNK_GROWTH = 256,
    /* A longer interval is a chunk of its own, so that it is never dropped with its neighbours. */
    LONE_INTERVAL_NS = 1000000,
    /* An asynchronous copy that keeps its thread for this long is not really asynchronous. */
    BLOCKING_CALL_NS = 50000,
};

struct stall_chunk {
    struct window time;
    uint64_t ns;
    enum stall_kind kind;
};

struct chunk_counter {
    uint64_t intervals, chunk, room;
};

struct stalls {
    const struct read_settings *settings;
    struct group_by *chunks; /* Owned. The key is the GPU, the chunk and a hash of the cause. */
    GArray *counters;        /* Owned: of `struct chunk_counter`, by GPU. */
};

static void add_chunk(void *sum, const void *part)
{
    struct stall_chunk *a = sum;
    const struct stall_chunk *b = part;
    window_widen(&a->time, b->time.first_ns, b->time.last_ns);
    a->ns = capped_sum(a->ns, b->ns);
    a->kind = b->kind;
}

static bool is_blocking_copy(const struct idle_cause *call)
{
    return strstr(call->name, "Memcpy") &&
           (!strstr(call->name, "Async") || call->ns >= BLOCKING_CALL_NS);
}

static bool is_allocation(const char *call)
{
    return strstr(call, "Malloc") || strstr(call, "Free") || strstr(call, "HostAlloc") ||
           strstr(call, "HostRegister");
}

static bool involves_host(const char *copy)
{
    enum direction direction = infer_direction(copy);
    return direction == HOST_TO_DEVICE || direction == DEVICE_TO_HOST;
}

/* Returns STALL_KIND_COUNT for time that gives no advice. */
static enum stall_kind kind_of(const struct idle_interval *interval)
{
    const struct idle_cause *cause = &interval->cause;
    enum sched_state state = cause->state ? cause->state->state : SCHED_none;
    bool is_short = interval->gap.last_ns - interval->gap.first_ns < SHORT_GAP_NS;
    if (cause->kind == IDLE_driver)
        return STALL_DRIVER;
    if (cause->kind == IDLE_copy)
        return involves_host(cause->name) ? STALL_COPY : STALL_KIND_COUNT;
    if (cause->kind == IDLE_queued)
        return is_short ? STALL_SHORT_OTHER : STALL_QUEUED;
    if (cause->kind == IDLE_unknown)
        return is_short ? STALL_SHORT_OTHER : STALL_UNKNOWN;
    if (cause->kind == IDLE_not_recorded)
        return STALL_NOT_RECORDED;
    if (cause->kind != IDLE_own_code && cause->kind != IDLE_call)
        return STALL_KIND_COUNT;
    if (state == SCHED_preempted || state == SCHED_runnable)
        return STALL_NO_CPU;
    if (cause->kind == IDLE_call && is_blocking_copy(cause))
        return STALL_COPY;
    if (cause->kind == IDLE_call && is_allocation(cause->name))
        return STALL_ALLOCATION;
    return is_short && state != SCHED_blocked ? STALL_SHORT_HOST : STALL_HOST;
}

static uint64_t chunk_of(struct stalls *stalls, const struct idle_interval *interval)
{
    if (interval->gpu->index >= stalls->counters->len)
        g_array_set_size(stalls->counters, interval->gpu->index + 1);
    struct chunk_counter *counter =
        &g_array_index(stalls->counters, struct chunk_counter, interval->gpu->index);
    bool is_lone = interval->cause.ns >= LONE_INTERVAL_NS;
    if (is_lone || counter->room == 0) {
        counter->chunk++;
        counter->room = is_lone ? 1 : counter->intervals / CHUNK_GROWTH + 1;
    }
    counter->intervals++;
    counter->room--;
    return counter->chunk;
}

static int take_interval(void *context, const struct idle_interval *interval,
                         struct error *error G_GNUC_UNUSED)
{
    struct stalls *stalls = context;
    enum stall_kind kind = kind_of(interval);
    if (kind == STALL_KIND_COUNT)
        return 0;
    struct idle_cause cause = interval->cause;
    char folded[EVENT_NAME_MAX + 1];
    bool is_named = kind != STALL_SHORT_HOST && kind != STALL_SHORT_OTHER && kind != STALL_QUEUED;
    struct sort_key key = {interval->gpu->index, chunk_of(stalls, interval), kind};
    if (is_named) {
        cause.marker = cause.marker ? range_name_fold(cause.marker, folded) : NULL;
        key.minor = hash_add_text(
            hash_add_text(hash_number(kind, (uintptr_t)cause.state), cause.name), cause.marker);
    }
    struct stall_chunk *chunk = group_by_find(stalls->chunks, &key);
    if (!chunk) {
        g_autofree char *words = is_named ? idle_cause_words(&cause) : NULL;
        chunk = group_by_get(stalls->chunks, &key, words);
    }
    add_chunk(chunk, &(struct stall_chunk){{interval->begin_ns, interval->end_ns}, cause.ns, kind});
    return 0;
}

struct stalls *stalls_create(const struct read_settings *settings, struct idle *idle)
{
    struct stalls *stalls = g_new(struct stalls, 1);
    *stalls = (struct stalls){
        settings, group_by_create(settings->temp_dir, sizeof(struct stall_chunk), add_chunk),
        g_array_new(FALSE, TRUE, sizeof(struct chunk_counter))};
    idle_listen(idle, take_interval, stalls);
    return stalls;
}

void stalls_destroy(struct stalls *stalls)
{
    if (!stalls)
        return;
    g_array_unref(stalls->counters);
    group_by_destroy(stalls->chunks);
    g_free(stalls);
}

/* Regroups the chunks that lie in their GPU's window by their cause alone. */
static int select_chunks(struct stalls *stalls, const GArray *windows, struct group_by *causes,
                         struct error *error)
{
    const struct group *group;
    int status = group_by_finish(stalls->chunks, stalls->settings->progress, error);
    while (status >= 0 && (status = group_by_next(stalls->chunks, &group, error)) > 0) {
        const struct stall_chunk *chunk = group->value;
        if (group->key.major >= windows->len)
            continue;
        const struct window *window = &g_array_index(windows, struct window, group->key.major);
        struct sort_key key = {chunk->kind, hash_text(group->name), 0};
        if (chunk->time.first_ns >= window->first_ns && chunk->time.last_ns <= window->last_ns)
            add_chunk(group_by_get(causes, &key, group->name), chunk);
    }
    return status < 0 ? -1 : group_by_finish(causes, stalls->settings->progress, error);
}

int stalls_sum(struct stalls *stalls, const GArray *windows,
               struct stall_sum sums[STALL_KIND_COUNT], struct error *error)
{
    struct group_by *causes =
        group_by_create(stalls->settings->temp_dir, sizeof(struct stall_chunk), add_chunk);
    const struct group *group;
    int status = select_chunks(stalls, windows, causes, error);
    while (status >= 0 && (status = group_by_next(causes, &group, error)) > 0) {
        const struct stall_chunk *cause = group->value;
        struct stall_sum *sum = &sums[cause->kind];
        sum->ns = capped_sum(sum->ns, cause->ns);
        if (*group->name && cause->ns > sum->top_ns) {
            g_free(sum->top);
            *sum = (struct stall_sum){sum->ns, cause->ns, g_strdup(group->name)};
        }
    }
    group_by_destroy(causes);
    return status;
}
