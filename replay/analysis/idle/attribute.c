/*
 * Time is attributed lazily. A thread's present call, range and Linux state hold until they end or
 * the next interval replaces them. So just before anything about a thread changes, the time up to
 * then is charged to the GPUs that wait for it.
 */
#include "replay/analysis/idle/attribute.h"

#include "replay/analysis/open_ranges.h"

/* What an open range owns. */
struct tagged_marker {
    uint64_t tag;
    char name[];
};

/* What a thread does at `at_ns`. A call or a state that has ended no longer counts. */
struct thread_activity {
    uint64_t at_ns;
    uint64_t call_end_ns, state_end_ns;
    const char *call;                 /* In the reader's pool, or else in `call_text`. */
    GString *call_text;               /* Owned. */
    const struct thread_state *state; /* Until `state_end_ns`. */
    const struct thread_state *default_state;
    struct open_ranges ranges; /* Of `struct tagged_marker`. */
    GPtrArray *waiting;        /* Of `struct gpu_progress`: the GPUs that wait for its launch. */
};

/* How far a GPU's present part of a gap has been attributed. */
struct gpu_progress {
    struct idle_interval interval; /* The latest that was passed on. The next begins at its end. */
    bool is_filtered;              /* Its present gap is. */
    struct thread_activity *launcher; /* The thread that it waits for; or NULL. */
    uint64_t launched_ns;             /* When that wait ends. */
    uint64_t end_ns;                  /* Of the part. */
    struct idle_cause cause;          /* Of the part, from `launched_ns` on. */
    GString *name;                    /* Owned: the copy's. */
    /* For these two, a "call" is a pause of the profiler, and an event of the driver. */
    const struct thread_activity *process, *driver; /* The second may be NULL. */

    uint64_t longest_wait_ns; /* For a thread to launch its work, so far. */
    uint32_t longest_wait_thread;
};

struct attribution {
    struct node_intervals *intervals;
    struct thread_activity *threads;
    struct gpu_progress *gpus;
    unsigned thread_count, gpu_count;
    struct state_set *states;
    idle_listener *listener;
    void *context;
    struct error *error;
    int status; /* -1 once the listener has failed. */
};

static struct thread_activity *thread_at(const struct attribution *pass, uint32_t number)
{
    g_assert(number < pass->thread_count);
    return &pass->threads[number];
}

/* Passes on the GPU's time from where it has got to, up to `until_ns`. */
static void emit(struct attribution *pass, struct gpu_progress *gpu, struct idle_cause cause,
                 uint64_t until_ns)
{
    struct idle_interval *interval = &gpu->interval;
    if (until_ns <= interval->end_ns)
        return;
    interval->begin_ns = interval->end_ns;
    interval->end_ns = until_ns;
    interval->cause = cause;
    const char *marker = cause.marker ? cause.marker - offsetof(struct tagged_marker, name) : NULL;
    interval->marker_tag = marker ? ((const struct tagged_marker *)(const void *)marker)->tag : 0;
    interval->cause.ns = until_ns - interval->begin_ns;
    if (pass->status == 0)
        pass->status = pass->listener(pass->context, interval, pass->error);
}

/*
 * The same, but a pause overrides what the thread seemed to do, and an event of the driver explains
 * why launched work did not start. Both began no later than where the GPU has got to.
 */
static void charge(struct attribution *pass, struct gpu_progress *gpu, struct idle_cause cause,
                   uint64_t until_ns)
{
    if (until_ns <= gpu->interval.end_ns)
        return;
    if (cause.kind == IDLE_own_code || cause.kind == IDLE_call || cause.kind == IDLE_unknown)
        emit(pass, gpu, (struct idle_cause){IDLE_not_recorded, .reason = NOT_RECORDED_paused},
             MIN(until_ns, gpu->process->call_end_ns));
    if (gpu->driver && (cause.kind == IDLE_queued || cause.kind == IDLE_unknown))
        emit(pass, gpu, (struct idle_cause){IDLE_driver, .name = gpu->driver->call},
             MIN(until_ns, gpu->driver->call_end_ns));
    emit(pass, gpu, cause, until_ns);
}

/* The cause at the thread's present time. Brings `until_ns` forward to when that changes. */
static struct idle_cause present_cause(struct thread_activity *thread, uint64_t *until_ns)
{
    struct idle_cause cause = {IDLE_own_code, .state = thread->default_state};
    const struct open_range *range = open_ranges_innermost(&thread->ranges, thread->at_ns);
    if (range) {
        cause.marker = ((const struct tagged_marker *)range->data)->name;
        *until_ns = MIN(*until_ns, range->end_ns);
    }
    if (thread->call_end_ns > thread->at_ns) {
        cause.kind = IDLE_call;
        cause.name = thread->call;
        *until_ns = MIN(*until_ns, thread->call_end_ns);
    }
    if (thread->state_end_ns > thread->at_ns) {
        cause.state = thread->state;
        *until_ns = MIN(*until_ns, thread->state_end_ns);
    }
    return cause;
}

static void advance_thread(struct attribution *pass, struct thread_activity *thread,
                           uint64_t time_ns)
{
    while (thread->waiting->len > 0 && thread->at_ns < time_ns) {
        uint64_t until_ns = time_ns;
        struct idle_cause cause = present_cause(thread, &until_ns);
        for (unsigned i = thread->waiting->len; i-- > 0;) {
            struct gpu_progress *gpu = thread->waiting->pdata[i];
            struct idle_cause unknown = {IDLE_unknown, .marker = cause.marker};
            charge(pass, gpu, gpu->cause.kind == IDLE_unknown ? unknown : cause,
                   MIN(gpu->launched_ns, until_ns));
            if (gpu->launched_ns <= until_ns) {
                gpu->launcher = NULL;
                g_ptr_array_remove_index_fast(thread->waiting, i);
            }
        }
        thread->at_ns = until_ns;
    }
    thread->at_ns = time_ns;
}

static void advance_gpu(struct attribution *pass, struct gpu_progress *gpu, uint64_t time_ns)
{
    if (gpu->launcher)
        advance_thread(pass, gpu->launcher, time_ns);
    charge(pass, gpu, gpu->cause, MIN(time_ns, gpu->end_ns));
}

static void take_gap_part(struct attribution *pass, const struct node_interval *part)
{
    static const struct idle_cause causes[] = {
        [INTERVAL_filtered] = {.kind = IDLE_filtered},
        [INTERVAL_copy] = {.kind = IDLE_copy},
        [INTERVAL_wait] = {.kind = IDLE_queued},
        [INTERVAL_unknown] = {.kind = IDLE_unknown},
        [INTERVAL_not_started] = {IDLE_not_recorded, .reason = NOT_RECORDED_not_started},
        [INTERVAL_lost] = {IDLE_not_recorded, .reason = NOT_RECORDED_lost_records},
    };
    struct gpu_progress *gpu = &pass->gpus[part->gpu];
    bool begins_gap = part->begin_ns >= gpu->interval.gap.last_ns;
    if (!begins_gap && gpu->is_filtered)
        return;
    advance_gpu(pass, gpu, part->begin_ns);
    if (begins_gap) {
        gpu->interval.gap = (struct window){part->begin_ns, part->end_ns};
        gpu->is_filtered = part->type == INTERVAL_filtered;
    }
    if (part->type == INTERVAL_gap)
        return;

    const struct idle_thread *thread = pass->intervals->threads->pdata[part->thread];
    gpu->interval.run = thread->key.run;
    gpu->interval.pid = thread->key.pid;
    gpu->interval.tid = thread->key.number;
    gpu->interval.agent = part->agent;
    gpu->interval.end_ns = part->begin_ns;
    gpu->end_ns = part->end_ns;
    gpu->cause = causes[part->type];
    if (part->type == INTERVAL_copy)
        gpu->cause.name = g_string_assign(gpu->name, part->name)->str;
    struct entity_key key = {thread->key.run, thread->key.pid, THREAD_driver, (int32_t)part->gpu,
                             0};
    const struct idle_thread *driver = g_hash_table_lookup(pass->intervals->thread_table, &key);
    gpu->driver = driver ? thread_at(pass, driver->number) : NULL;
    gpu->process = thread_at(pass, thread->process->number);
    if (part->launched_ns > part->begin_ns) {
        gpu->launcher = thread_at(pass, part->thread);
        gpu->launched_ns = part->launched_ns;
        advance_thread(pass, gpu->launcher, part->begin_ns);
        g_ptr_array_add(gpu->launcher->waiting, gpu);
        if (part->launched_ns - part->begin_ns > gpu->longest_wait_ns) {
            gpu->longest_wait_ns = part->launched_ns - part->begin_ns;
            gpu->longest_wait_thread = part->thread;
        }
    }
}

static void take_interval(struct attribution *pass, const struct node_interval *interval)
{
    struct thread_activity *thread = thread_at(pass, interval->thread);
    bool overrides = interval->type == INTERVAL_pause || interval->type == INTERVAL_driver;
    for (unsigned i = 0; overrides && i < pass->gpu_count; i++)
        advance_gpu(pass, &pass->gpus[i], interval->begin_ns);
    if (interval->type == INTERVAL_call || overrides) {
        advance_thread(pass, thread, interval->begin_ns);
        thread->call_end_ns = interval->end_ns;
        thread->call = string_pool_holds(pass->intervals->pool, interval->name)
                           ? interval->name
                           : g_string_assign(thread->call_text, interval->name)->str;
    } else if (interval->type == INTERVAL_marker) {
        advance_thread(pass, thread, interval->begin_ns);
        size_t size = strlen(interval->name) + 1;
        struct tagged_marker *marker = g_malloc(sizeof *marker + size);
        marker->tag = interval->tag;
        memcpy(marker->name, interval->name, size);
        open_ranges_push(&thread->ranges, interval->begin_ns, interval->end_ns, marker);
    } else {
        take_gap_part(pass, interval);
    }
}

static void take_state(struct attribution *pass, const struct sched_interval *interval)
{
    struct thread_activity *thread = thread_at(pass, interval->thread);
    advance_thread(pass, thread, interval->begin_ns);
    thread->state = state_set_add(pass->states, interval->state);
    thread->state_end_ns = interval->end_ns;

    const struct node_intervals *intervals = pass->intervals;
    const struct idle_thread *known = intervals->threads->pdata[interval->thread];
    struct thread_interval while_active = {
        intervals->view.index,
        known->key.run,
        known->key.pid,
        known->key.number,
        MAX(interval->begin_ns, known->active.first_ns),
        MIN(interval->end_ns, known->active.last_ns),
        thread->state,
    };
    if (intervals->on_thread && pass->status == 0 && while_active.end_ns > while_active.begin_ns)
        pass->status = intervals->on_thread(intervals->thread_context, &while_active, pass->error);
}

/* Merges the node's intervals with the threads' Linux states. */
static int take_all(struct attribution *pass, struct error *error)
{
    struct sched_reader *scheduler = pass->intervals->scheduler;
    struct node_interval interval;
    struct sched_interval state;
    int has_state = scheduler ? sched_reader_next(scheduler, &state, error) : 0;
    int has_interval = has_state < 0 ? -1 : intervals_next(pass->intervals, &interval, error);
    while (has_state >= 0 && has_interval >= 0 && (has_state || has_interval) && !pass->status) {
        if (has_state && (!has_interval || state.begin_ns <= interval.begin_ns)) {
            take_state(pass, &state);
            has_state = sched_reader_next(scheduler, &state, error);
        } else {
            take_interval(pass, &interval);
            has_interval = intervals_next(pass->intervals, &interval, error);
        }
    }
    return MIN(MIN(has_state, has_interval), pass->status) < 0 ? -1 : 0;
}

int attribute_gaps(struct node_intervals *intervals, struct idle_gpu *const *gpus,
                   unsigned gpu_count, struct state_set *states, idle_listener *listener,
                   void *context, struct error *error)
{
    unsigned thread_count = intervals->threads->len;
    g_autofree struct thread_activity *threads = g_new0(struct thread_activity, thread_count);
    g_autofree struct gpu_progress *progress = g_new0(struct gpu_progress, gpu_count);
    for (unsigned i = 0; i < thread_count; i++) {
        threads[i].call_text = g_string_new(NULL);
        threads[i].ranges.free_data = g_free;
        threads[i].waiting = g_ptr_array_new();
        if (intervals->scheduler)
            threads[i].default_state =
                state_set_add(states, sched_reader_default(intervals->scheduler, i));
    }
    for (unsigned i = 0; i < gpu_count; i++)
        progress[i] = (struct gpu_progress){.interval.gpu = gpus[i], .name = g_string_new(NULL)};

    struct attribution pass = {intervals, threads,  progress, thread_count, gpu_count,
                               states,    listener, context,  error,        0};
    pass.status = take_all(&pass, error);
    for (unsigned i = 0; i < gpu_count; i++) {
        advance_gpu(&pass, &progress[i], UINT64_MAX);
        g_string_free(progress[i].name, TRUE);
        if (intervals->scheduler && progress[i].longest_wait_ns)
            sched_reader_binding(intervals->scheduler, progress[i].longest_wait_thread,
                                 &gpus[i]->cpus, &gpus[i]->numa_nodes);
    }
    for (unsigned i = 0; i < thread_count; i++) {
        g_string_free(threads[i].call_text, TRUE);
        open_ranges_clear(&threads[i].ranges);
        g_ptr_array_unref(threads[i].waiting);
    }
    return pass.status;
}
