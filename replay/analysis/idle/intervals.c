#include "replay/analysis/idle/intervals.h"

#include "replay/base/varint.h"

struct node_intervals *intervals_create(const struct read_settings *settings,
                                        const struct node_view *view, struct idle_totals *totals)
{
    struct node_intervals *intervals = g_new(struct node_intervals, 1);
    *intervals = (struct node_intervals){
        .settings = settings,
        .window = view->window,
        .totals = totals,
        .threads = g_ptr_array_new(),
        .thread_table = entity_table_new(g_free),
        .launches = launches_create(settings->temp_dir, settings->progress),
        .sorter = sorter_create(settings->temp_dir),
        .writer = sort_writer_create(),
    };
    if (view->source)
        intervals->scheduler = sched_reader_create(view->source, view->clock.shift.ns,
                                                   settings->temp_dir, settings->progress);
    sort_writer_begin(intervals->writer, intervals->sorter, 0);
    return intervals;
}

void intervals_destroy(struct node_intervals *intervals)
{
    pass_end(&intervals->pass);
    g_clear_pointer(&intervals->scheduler, sched_reader_destroy);
    launches_destroy(intervals->launches);
    sort_writer_destroy(intervals->writer);
    sorter_destroy(intervals->sorter);
    g_hash_table_destroy(intervals->thread_table);
    g_ptr_array_unref(intervals->threads);
    g_free(intervals);
}

struct idle_thread *intervals_thread(struct node_intervals *intervals, const struct event *event)
{
    struct idle_thread *thread = intervals->latest_thread;
    if (thread && thread->key.number == event->tid && thread->key.run == event->run &&
        thread->key.pid == event->pid)
        return thread;
    struct entity_key key = {.run = event->run, .pid = event->pid, .number = event->tid};
    thread = entity_table_get(intervals->thread_table, &key, sizeof *thread);
    if (g_hash_table_size(intervals->thread_table) > intervals->threads->len) {
        thread->number = intervals->threads->len;
        g_ptr_array_add(intervals->threads, thread);
    }
    return intervals->latest_thread = thread;
}

static uint8_t *put_text(uint8_t *at, const char *text)
{
    return (uint8_t *)stpcpy((char *)at, text ? text : "") + 1;
}

int intervals_add(struct node_intervals *intervals, const struct node_interval *interval,
                  struct error *error)
{
    if (interval->end_ns <= interval->begin_ns ||
        !window_meets(&intervals->window, interval->begin_ns, interval->end_ns))
        return 0;
    uint8_t *at = sort_writer_room(intervals->writer);
    at = varint_put(varint_put(at, interval->end_ns - interval->begin_ns), interval->thread);
    at = varint_put(varint_put(at, interval->gpu), interval->launched_ns);
    return sort_writer_commit(intervals->writer,
                              &(struct sort_key){interval->begin_ns, interval->type, 0},
                              put_text(at, interval->name), error);
}

int intervals_next(struct node_intervals *intervals, struct node_interval *interval,
                   struct error *error)
{
    const struct record *record;
    int status = pass_next(&intervals->pass, &record, error);
    if (status <= 0)
        return status;
    const uint8_t *at = record->bytes;
    interval->type = (enum interval_type)record->key.middle;
    interval->begin_ns = record->key.major;
    interval->end_ns = interval->begin_ns + varint_get(&at);
    interval->thread = (uint32_t)varint_get(&at);
    interval->gpu = (uint32_t)varint_get(&at);
    interval->launched_ns = varint_get(&at);
    interval->name = (const char *)at;
    return 1;
}

int intervals_add_call(struct node_intervals *intervals, const struct event *call,
                       struct error *error)
{
    struct idle_thread *thread = intervals_thread(intervals, call);
    uint64_t end_ns = event_last_ns(call);
    if (intervals->scheduler)
        sched_reader_add_call(intervals->scheduler, thread->number, call->pid, call->tid,
                              call->time, end_ns);
    uint8_t data[VARINT_NUMBER_MAX + EVENT_NAME_MAX + 1];
    uint8_t *end = put_text(varint_put(data, thread->number), call->name);
    if (launches_add(intervals->launches, call, data, (size_t)(end - data), error) < 0)
        return -1;
    /* Only the part that no enclosing call covers is kept. */
    struct node_interval interval = {INTERVAL_call, MAX(call->time, thread->call_end_ns), end_ns,
                                     thread->number, .name = call->name};
    thread->call_end_ns = MAX(end_ns, thread->call_end_ns);
    return intervals_add(intervals, &interval, error);
}

int intervals_add_marker(struct node_intervals *intervals, const struct event *marker,
                         struct error *error)
{
    struct node_interval interval = {INTERVAL_marker, marker->time, event_last_ns(marker),
                                     intervals_thread(intervals, marker)->number,
                                     .name = marker->name};
    return intervals_add(intervals, &interval, error);
}

int intervals_add_wait(struct node_intervals *intervals, const struct unjoined_wait *wait,
                       const struct event *next_work, struct error *error)
{
    return launches_add(intervals->launches, next_work, wait, sizeof *wait, error);
}

static int join_wait(struct node_intervals *intervals, const struct launch_match *match,
                     struct error *error)
{
    struct unjoined_wait wait;
    memcpy(&wait, match->work->data, sizeof wait);
    struct node_interval interval = {INTERVAL_unknown, wait.begin_ns, wait.end_ns,
                                     (uint32_t)wait.thread, .gpu = wait.gpu->device->index};
    if (!match->call)
        return intervals_add(intervals, &interval, error);

    const uint8_t *at = match->call->data;
    interval.type = INTERVAL_wait;
    interval.thread = (uint32_t)varint_get(&at);
    interval.launched_ns = CLAMP(match->call->end_ns, wait.begin_ns, wait.end_ns);
    if (wait.gap_begin_ns)
        idle_totals_add_launch(intervals->totals, wait.gpu,
                               (struct window){wait.gap_begin_ns, wait.end_ns}, (const char *)at,
                               match->call->tid);
    if (intervals->scheduler && interval.launched_ns > wait.begin_ns)
        sched_reader_need(intervals->scheduler, interval.thread, wait.begin_ns,
                          interval.launched_ns);
    return intervals_add(intervals, &interval, error);
}

int intervals_seal(struct node_intervals *intervals, struct error *error)
{
    struct progress *progress = intervals->settings->progress;
    if (launches_seal(intervals->launches, 1, error) < 0)
        return -1;
    const struct launch_match *match;
    int status;
    while ((status = launches_next(intervals->launches, &match, error)) > 0) {
        if (match->work && join_wait(intervals, match, error) < 0)
            return -1;
    }
    g_clear_pointer(&intervals->launches, launches_destroy);
    if (status < 0 ||
        (intervals->scheduler && sched_reader_load(intervals->scheduler, error) < 0) ||
        sort_writer_flush(intervals->writer, error) < 0 ||
        sorter_seal(intervals->sorter, 1, progress, error) < 0)
        return -1;
    intervals->pass = pass_begin(intervals->sorter, "dividing", progress);
    return 0;
}
