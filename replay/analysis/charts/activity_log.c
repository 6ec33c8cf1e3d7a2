#include "replay/analysis/charts/activity_log.h"

#include <string.h>

#include "replay/analysis/gpu_work.h"
#include "replay/base/text.h"
#include "replay/sort/sort_queue.h"

enum {
    /* A timeline has no room for a longer name. */
    TEXT_BYTES_MAX = 120
};

struct activity_log {
    struct sort_queue *queue; /* Owned. The key is the process, the type and the start. */
};

static struct sort_key key_of(uint32_t run, int32_t pid, enum logged_type type, uint64_t time_ns)
{
    return (struct sort_key){(uint64_t)run << 32 | (uint32_t)pid, type, time_ns};
}

static int add(struct activity_log *log, uint32_t run, int32_t pid,
               const struct logged_interval *interval, struct error *error)
{
    struct sort_key key = key_of(run, pid, interval->type, interval->begin_ns);
    uint8_t *at = varint_put(sort_queue_room(log->queue), interval->end_ns - interval->begin_ns);
    at = varint_put_signed(varint_put_signed(at, interval->tid), interval->agent);
    at = varint_put(at, interval->value);
    if (interval->text)
        at = mempcpy(at, interval->text, text_prefix(interval->text, TEXT_BYTES_MAX));
    *at++ = '\0';
    return sort_queue_commit(log->queue, &key, at, error);
}

static int take_event(void *log, const struct event *event, struct error *error)
{
    struct logged_interval interval = {LOGGED_RANGE, event->time, event_last_ns(event),
                                       .tid = event->tid};
    if (event_starts_on_gpu(event->type)) {
        interval.type = LOGGED_WORK;
        interval.agent = event->agent;
        interval.value = work_kind_of(event);
    } else if (event->type == EVENT_rocm_api_marker_start) {
        interval.text = event->name;
    } else {
        return 0;
    }
    return add(log, event->run, event->pid, &interval, error);
}

static int take_state(void *log, const struct thread_interval *thread, struct error *error)
{
    g_autofree char *words = thread_state_words(thread->state);
    struct logged_interval interval = {
        LOGGED_STATE, thread->begin_ns, thread->end_ns, thread->tid, .value = thread->state->state,
        .text = words};
    return add(log, thread->run, thread->pid, &interval, error);
}

static int take_collective(void *log, const struct collective *collective, struct error *error)
{
    for (unsigned i = 0; i < collective->count; i++) {
        const struct collective_member *member = &collective->members[i];
        uint64_t end_ns = member->start_ns + member->wait_ns;
        struct logged_interval interval = {LOGGED_WAIT, end_ns - member->exposed_wait_ns, end_ns,
                                           .agent = member->rank->agent};
        if (member->exposed_wait_ns &&
            add(log, member->rank->run, member->rank->pid, &interval, error) < 0)
            return -1;
    }
    return 0;
}

struct activity_log *activity_log_create(const struct read_settings *settings, struct idle *idle,
                                         struct ranks *ranks)
{
    struct activity_log *log = g_new(struct activity_log, 1);
    log->queue = sort_queue_create(settings->temp_dir, settings->progress);
    idle_listen_to_threads(idle, take_state, log);
    ranks_listen(ranks, take_collective, log);
    return log;
}

void activity_log_destroy(struct activity_log *log)
{
    if (!log)
        return;
    sort_queue_destroy(log->queue);
    g_free(log);
}

static int finish(void *log, struct error *error)
{
    return sort_queue_seal(((struct activity_log *)log)->queue, NULL, error);
}

struct analysis activity_log_analysis(struct activity_log *log)
{
    return (struct analysis){
        .channels =
            1U << CHANNEL_marker | 1U << CHANNEL_kernel_dispatch | 1U << CHANNEL_memory_copy,
        .is_unfiltered = true,
        .skips_ends = true,
        .context = log,
        .event = take_event,
        .finish = finish,
    };
}

int activity_log_read(struct activity_log *log, const struct step_series *series,
                      enum logged_type type, struct window window, logged_function *function,
                      void *context, struct error *error)
{
    struct sort_key from = key_of(series->run, series->pid, type, 0);
    struct sort_key until = key_of(series->run, series->pid, type, window.last_ns);
    struct merge *merge = sort_queue_merge(log->queue, &from, &until);
    const struct record *record;
    int status;
    while ((status = merge_next(merge, &record, error)) > 0) {
        const uint8_t *at = record->bytes;
        struct logged_interval interval = {type, .begin_ns = record->key.minor};
        interval.end_ns = interval.begin_ns + varint_get(&at);
        interval.tid = varint_get_signed(&at);
        interval.agent = (int32_t)varint_get_signed(&at);
        interval.value = (unsigned)varint_get(&at);
        interval.text = (const char *)at;
        if (interval.end_ns > window.first_ns)
            function(context, &interval);
    }
    merge_close(merge);
    return status;
}
