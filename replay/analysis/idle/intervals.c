#include "replay/analysis/idle/intervals.h"

#include "replay/analysis/name_cache.h"
#include "replay/base/varint.h"

enum {
    /* A process whose start is not recorded is taken to start this long before its first event. */
    ASSUMED_START_UP_NS = 1000000
};

struct node_intervals *intervals_create(const struct read_settings *settings,
                                        const struct node_view *view, struct idle_totals *totals)
{
    struct node_intervals *intervals = g_new(struct node_intervals, 1);
    *intervals = (struct node_intervals){
        .settings = settings,
        .view = *view,
        .pool = reader_pool(view->reader),
        .totals = totals,
        .threads = g_ptr_array_new(),
        .thread_table = entity_table_new(g_free),
        .launches = launches_create(settings->temp_dir, settings->progress),
        .queue = sort_queue_create(settings->temp_dir, settings->progress),
    };
    if (view->source)
        intervals->scheduler = sched_reader_create(view->source, view->clock.shift.ns,
                                                   settings->temp_dir, settings->progress);
    return intervals;
}

void intervals_destroy(struct node_intervals *intervals)
{
    g_clear_pointer(&intervals->scheduler, sched_reader_destroy);
    launches_destroy(intervals->launches);
    sort_queue_destroy(intervals->queue);
    g_hash_table_destroy(intervals->thread_table);
    g_ptr_array_unref(intervals->threads);
    g_free(intervals);
}

static struct idle_thread *find_thread(struct node_intervals *intervals, struct entity_key key)
{
    struct idle_thread *thread = entity_table_get(intervals->thread_table, &key, sizeof *thread);
    if (g_hash_table_size(intervals->thread_table) > intervals->threads->len) {
        thread->number = intervals->threads->len;
        g_ptr_array_add(intervals->threads, thread);
    }
    return thread;
}

static void find_process_start(struct idle_thread *process, const struct node *node,
                               uint64_t first_ns)
{
    process->start_ns = MAX(first_ns, ASSUMED_START_UP_NS + 1) - ASSUMED_START_UP_NS;
    for (unsigned i = 0; i < node->runs->len; i++) {
        const struct run *run = node->runs->pdata[i];
        if (run->number == process->key.run && run->origin.start_ns)
            process->start_ns = MIN(run->origin.start_ns, first_ns);
    }
}

struct idle_thread *intervals_thread(struct node_intervals *intervals, const struct event *event)
{
    struct idle_thread **recent =
        &intervals->recent_threads[(uint64_t)event->tid % G_N_ELEMENTS(intervals->recent_threads)];
    struct idle_thread *thread = *recent;
    if (thread && thread->key.number == event->tid && thread->key.run == event->run &&
        thread->key.pid == event->pid)
        return thread;
    struct entity_key key = {event->run, event->pid, THREAD_real, 0, event->tid};
    thread = find_thread(intervals, key);
    if (!thread->process)
        thread->process =
            find_thread(intervals, (struct entity_key){key.run, key.pid, THREAD_process, 0, 0});
    if (!thread->process->start_ns)
        find_process_start(thread->process, intervals->view.node, event->time);
    return *recent = thread;
}

int intervals_add(struct node_intervals *intervals, const struct node_interval *interval,
                  struct error *error)
{
    if (interval->end_ns <= interval->begin_ns ||
        !window_meets(&intervals->view.window, interval->begin_ns, interval->end_ns))
        return 0;
    uint8_t *at = sort_queue_room(intervals->queue);
    at = varint_put(varint_put(at, interval->end_ns - interval->begin_ns), interval->thread);
    at = varint_put(varint_put(at, interval->gpu), interval->launched_ns);
    at = varint_put_signed(at, interval->agent);
    return sort_queue_commit(
        intervals->queue, &(struct sort_key){interval->begin_ns, interval->type, 0},
        string_pool_put_text(intervals->pool, at, interval->name ? interval->name : ""), error);
}

int intervals_next(struct node_intervals *intervals, struct node_interval *interval,
                   struct error *error)
{
    const struct record *record;
    int status = sort_queue_next(intervals->queue, &record, error);
    if (status <= 0)
        return status;
    const uint8_t *at = record->bytes;
    interval->type = (enum interval_type)record->key.middle;
    interval->begin_ns = record->key.major;
    interval->end_ns = interval->begin_ns + varint_get(&at);
    interval->thread = (uint32_t)varint_get(&at);
    interval->gpu = (uint32_t)varint_get(&at);
    interval->launched_ns = varint_get(&at);
    interval->agent = (int32_t)varint_get_signed(&at);
    interval->name = string_pool_last_text(intervals->pool, at);
    return 1;
}

/* Adds the part of an event that no earlier one of the thread covers. */
static int add_outermost(struct node_intervals *intervals, struct idle_thread *thread,
                         enum interval_type type, const struct event *event, struct error *error)
{
    struct node_interval interval = {type, .begin_ns = MAX(event->time, thread->call_end_ns),
                                     event_last_ns(event), thread->number, .name = event->name};
    thread->call_end_ns = MAX(interval.end_ns, thread->call_end_ns);
    return intervals_add(intervals, &interval, error);
}

static int add_launch(struct node_intervals *intervals, const struct idle_thread *thread,
                      const struct event *event, enum launch_kind kind, struct error *error)
{
    uint8_t data[3 * VARINT_NUMBER_MAX + EVENT_NAME_MAX + 1];
    uint8_t *end = varint_put(varint_put(data, thread->number), kind);
    end = string_pool_put_text(intervals->pool, end, event->name);
    return launches_add(intervals->launches, event, data, (size_t)(end - data), error);
}

static int end_pause(struct node_intervals *intervals, struct idle_thread *process, uint64_t end_ns,
                     struct error *error)
{
    struct node_interval pause = {INTERVAL_pause, .begin_ns = process->paused_ns, end_ns,
                                  .thread = process->number};
    process->paused_ns = 0;
    return intervals_add(intervals, &pause, error);
}

/* What a call of HIP can be, other than an `enum launch_kind`. */
enum {
    CALL_begins_capture = LAUNCHES_nothing + 1,
    CALL_ends_capture,
};

static unsigned classify_call(const char *name)
{
    if (strstr(name, "StreamBeginCapture"))
        return CALL_begins_capture;
    return strstr(name, "StreamEndCapture") ? CALL_ends_capture : launch_kind_of(name);
}

/* While a stream is captured into a graph, a launch puts nothing on a GPU. */
static enum launch_kind follow_launches(struct idle_thread *process, const struct event *call)
{
    static struct name_cache calls;
    if (event_classes[call->type].channel != CHANNEL_hip_runtime)
        return LAUNCHES_nothing;
    unsigned kind = name_cache_get(&calls, call, classify_call);
    process->open_captures += kind == CALL_begins_capture;
    process->open_captures -= kind == CALL_ends_capture && process->open_captures;
    return process->open_captures ? LAUNCHES_nothing : MIN(kind, LAUNCHES_nothing);
}

int intervals_add_call(struct node_intervals *intervals, const struct event *call,
                       struct error *error)
{
    struct idle_thread *thread = intervals_thread(intervals, call);
    struct idle_thread *process = thread->process;
    window_widen(&thread->active, call->time, event_last_ns(call));
    if (intervals->scheduler)
        sched_reader_add_call(intervals->scheduler, thread->number, call->pid, call->tid,
                              call->time, event_last_ns(call));
    /* A recorded call shows that the pause is over, even if nothing says so. */
    if (process->paused_ns && process->paused_by == call->tid &&
        end_pause(intervals, process, call->time, error) < 0)
        return -1;
    if (add_launch(intervals, thread, call, follow_launches(process, call), error) < 0)
        return -1;
    return add_outermost(intervals, thread, INTERVAL_call, call, error);
}

int intervals_add_marker(struct node_intervals *intervals, const struct event *marker, uint64_t tag,
                         struct error *error)
{
    struct idle_thread *thread = intervals_thread(intervals, marker);
    struct idle_thread *process = thread->process;
    window_widen(&thread->active, marker->time, event_last_ns(marker));
    if (g_str_equal(marker->name, "roctxProfilerPause") && !process->paused_ns) {
        process->paused_ns = marker->time;
        process->paused_by = marker->tid;
    }
    if (process->paused_ns && g_str_equal(marker->name, "roctxProfilerResume") &&
        end_pause(intervals, process, event_last_ns(marker), error) < 0)
        return -1;
    struct node_interval interval = {
        INTERVAL_marker, .begin_ns = marker->time, event_last_ns(marker), thread->number,
        .tag = tag,      .name = marker->name};
    if (add_launch(intervals, thread, marker, LAUNCHES_nothing, error) < 0)
        return -1;
    return intervals_add(intervals, &interval, error);
}

int intervals_add_driver_event(struct node_intervals *intervals, const struct event *event,
                               const struct idle_gpu *gpu, struct error *error)
{
    struct entity_key key = {event->run, event->pid, THREAD_driver, (int32_t)gpu->device->index, 0};
    return add_outermost(intervals, find_thread(intervals, key), INTERVAL_driver, event, error);
}

int intervals_add_wait(struct node_intervals *intervals, const struct unjoined_wait *wait,
                       const struct event *next_work, struct error *error)
{
    return launches_add(intervals->launches, next_work, wait, sizeof *wait, error);
}

int intervals_add_kernel(struct node_intervals *intervals, const struct event *kernel,
                         struct error *error)
{
    return launches_add(intervals->launches, kernel, NULL, 0, error);
}

/* Adds a wait in up to three parts: before its process started, the rest, and from `lost_ns` on. */
static int add_wait_parts(struct node_intervals *intervals, const struct unjoined_wait *wait,
                          struct node_interval rest, uint64_t lost_ns, struct error *error)
{
    const struct idle_thread *thread = intervals->threads->pdata[rest.thread];
    rest.begin_ns = CLAMP(thread->process->start_ns, wait->begin_ns, wait->end_ns);
    rest.end_ns = lost_ns ? CLAMP(lost_ns, rest.begin_ns, wait->end_ns) : wait->end_ns;
    rest.launched_ns = MIN(rest.launched_ns, rest.end_ns);
    if (intervals->scheduler && rest.type == INTERVAL_wait && rest.launched_ns > rest.begin_ns)
        sched_reader_need(intervals->scheduler, rest.thread, rest.begin_ns, rest.launched_ns);
    if (rest.begin_ns == wait->begin_ns && rest.end_ns == wait->end_ns)
        return intervals_add(intervals, &rest, error);
    bool is_whole_gap = wait->gap_begin_ns == wait->begin_ns;
    const struct node_interval parts[] = {
        {INTERVAL_gap, .begin_ns = wait->begin_ns, is_whole_gap ? wait->end_ns : 0,
         .gpu = rest.gpu},
        {INTERVAL_not_started, .begin_ns = wait->begin_ns, rest.begin_ns, rest.thread, rest.gpu,
         .agent = rest.agent},
        rest,
        {INTERVAL_lost, .begin_ns = rest.end_ns, wait->end_ns, rest.thread, rest.gpu,
         .agent = rest.agent},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (intervals_add(intervals, &parts[i], error) < 0)
            return -1;
    }
    return 0;
}

static int take_match(struct node_intervals *intervals, const struct launch_match *match,
                      struct error *error)
{
    const struct launch_event *call = match->call;
    const uint8_t *at = call ? call->data : NULL;
    struct idle_thread *thread = call ? intervals->threads->pdata[varint_get(&at)] : NULL;
    uint64_t lost_ns = call ? launch_checks_add(&intervals->counts, &thread->lost, match,
                                                (enum launch_kind)varint_get(&at))
                            : 0;
    if (!match->work || match->work->size == 0)
        return 0;
    struct unjoined_wait wait;
    memcpy(&wait, match->work->data, sizeof wait);
    /* A marker range gives the thread, but not when in that range the work was launched. */
    bool is_call = call && call->is_api_call;
    if (is_call && wait.gap_begin_ns)
        idle_totals_add_launch(intervals->totals, wait.gpu,
                               (struct window){wait.gap_begin_ns, wait.end_ns},
                               string_pool_last_text(intervals->pool, at), call->tid);
    struct node_interval rest = {
        .type = is_call ? INTERVAL_wait : INTERVAL_unknown,
        .thread = call ? thread->number : wait.thread,
        .agent = wait.agent,
        .gpu = wait.gpu->device->index,
        .launched_ns = call ? call->end_ns : 0,
    };
    return add_wait_parts(intervals, &wait, rest, lost_ns, error);
}

int intervals_seal(struct node_intervals *intervals, struct error *error)
{
    if (launches_finish(intervals->launches, error) < 0)
        return -1;
    const struct launch_match *match;
    int status;
    while ((status = launches_next(intervals->launches, &match, error)) > 0) {
        if (take_match(intervals, match, error) < 0)
            return -1;
    }
    g_clear_pointer(&intervals->launches, launches_destroy);
    for (unsigned i = 0;
         intervals->scheduler && intervals->on_thread && i < intervals->threads->len; i++) {
        const struct idle_thread *thread = intervals->threads->pdata[i];
        if (thread->key.kind == THREAD_real && thread->call_end_ns)
            sched_reader_need(intervals->scheduler, i, thread->active.first_ns,
                              thread->active.last_ns);
    }
    if (status < 0 || (intervals->scheduler && sched_reader_load(intervals->scheduler, error) < 0))
        return -1;
    launch_checks_warn(&intervals->counts, &intervals->view);
    return sort_queue_seal(intervals->queue, "dividing", error);
}
