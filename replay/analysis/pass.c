#include "replay/analysis/pass.h"

#include "replay/base/hash.h"
#include "replay/base/worker_thread.h"

enum {
    /* Starting threads is not worth it for a node with fewer events. */
    THREADED_EVENTS_MIN = 4 * BATCH_EVENTS,
    THREADS_MAX = 4,
};

/*
 * A thread, and the analyses that it calls. The first is the driver's. Each decodes the events for
 * itself, which is quicker than to get them from another core.
 */
struct pass_thread {
    const struct pass_plan *plan;
    int *has_failed; /* Shared and atomic. Once it is set, the other threads stop too. */
    bool takes_events, is_heavy, reads_ahead;
    /* A bit for each of the plan's consumers: all of this thread's, and those that take a type. */
    uint32_t members, takers[EVENT_TYPE_COUNT];
    uint32_t unfiltered;
    struct data_checks *checks;   /* Borrowed; or NULL. */
    struct worker_thread *worker; /* Owned; NULL unless it is running. */
};

/* What the start and the end of an interval have in common. */
struct interval_key {
    uint64_t end_ns, id, run, lane, end_type;
};

static guint interval_hash(const void *key)
{
    return (guint)(hash_bytes(0, key, sizeof(struct interval_key)) >> 32);
}

static gboolean interval_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct interval_key)) == 0;
}

static GHashTable *interval_set_new(void)
{
    return g_hash_table_new_full(interval_hash, interval_equal, g_free, NULL);
}

static bool is_end(enum event_type type)
{
    enum layout layout = event_classes[type].layout;
    return layout == LAYOUT_call_end || layout == LAYOUT_device_end;
}

bool node_view_keeps(const struct node_view *view, const struct event *event)
{
    if (!view->filter->drops_rows)
        return true;
    struct window window = reader_window(view->reader);
    bool has_fields = filter_keeps_fields(view->filter, event);
    return filter_keeps_name(view->filter, event->name) && has_fields &&
           window_meets(&window, event->time, event_last_ns(event));
}

/* Tests an event against the user's filter. An end is kept if its start is among `kept`. */
static bool filter_late(const struct pass_plan *plan, GHashTable *kept, const struct event *event)
{
    struct interval_key key = {event_last_ns(event), event->id, event->run, event->lane,
                               event->type};
    if (event_classes[event->type].channel == CHANNEL_info)
        return true;
    if (is_end(event->type))
        return g_hash_table_remove(kept, &key);
    if (!node_view_keeps(&plan->view, event))
        return false;
    key.end_type = event_end_of(event->type);
    if (plan->needs_ends && event_is_start(event->type))
        g_hash_table_add(kept, g_memdup2(&key, sizeof key));
    return true;
}

static void rewind_reader(const struct pass_plan *plan)
{
    reader_skip_ends(plan->view.reader, !plan->needs_ends);
    reader_rewind(plan->view.reader);
}

/* An estimate, since nearly all events are the starts and ends of intervals. */
static uint64_t events_in_pass(const struct pass_plan *plan)
{
    uint64_t events = read_stats_total_events(plan->view.stats);
    return plan->needs_ends ? events : (events + 1) / 2;
}

int pass_count_kept(const struct pass_plan *plan, struct read_stats *stats, struct error *error)
{
    memset(stats->events, 0, sizeof stats->events);
    stats->events[CHANNEL_info] = plan->view.stats->events[CHANNEL_info];
    stats->kept = (struct window){0};
    rewind_reader(plan);
    progress_begin(plan->settings->progress, "working", events_in_pass(plan));
    const struct event *event;
    int status;
    while ((status = reader_next(plan->view.reader, &event, error)) > 0) {
        if (is_end(event->type) || event_classes[event->type].channel == CHANNEL_info)
            continue;
        if (node_view_keeps(&plan->view, event))
            read_stats_count(stats, event);
        else
            stats->filtered++;
    }
    return status;
}

static void add_member(struct pass_thread *thread, const struct consumer *consumer)
{
    const struct analysis *analysis = consumer->analysis;
    uint32_t bit = 1U << (consumer - thread->plan->consumers);
    thread->members |= bit;
    thread->takes_events |= analysis->event != NULL;
    thread->is_heavy |= analysis->event && !analysis->is_light;
    thread->unfiltered |= analysis->is_unfiltered ? bit : 0;
    for (enum event_type type = 0; analysis->event && type < EVENT_TYPE_COUNT; type++) {
        enum channel channel = event_classes[type].channel;
        if ((channel == CHANNEL_info || (analysis->channels >> channel & 1)) &&
            !(analysis->skips_ends && is_end(type)))
            thread->takers[type] |= bit;
    }
}

static const struct analysis *first_member(const struct pass_thread *thread, uint32_t members)
{
    return thread->plan->consumers[__builtin_ctz(members)].analysis;
}

static int send_batch(const struct pass_thread *thread, GHashTable *kept, const struct batch *batch,
                      struct error *error)
{
    for (const struct event *event = batch->events, *end = event + batch->count; event < end;
         event++) {
        if (thread->checks)
            data_checks_add(thread->checks, event);
        uint32_t takers = thread->takers[event->type];
        if (kept && takers & ~thread->unfiltered && !filter_late(thread->plan, kept, event))
            takers &= thread->unfiltered;
        for (; takers; takers &= takers - 1) {
            const struct analysis *analysis = first_member(thread, takers);
            if (analysis->event(analysis->context, event, error) < 0)
                return -1;
        }
    }
    return 0;
}

static int send_events(const struct pass_thread *thread, struct error *error)
{
    g_autoptr(GHashTable) kept = thread->plan->filters_late ? interval_set_new() : NULL;
    g_autoptr(event_stream) stream = reader_open_stream(thread->plan->view.reader, 0);
    if (thread->reads_ahead)
        event_stream_read_ahead(stream);
    const struct batch *batch;
    int status = 0;
    while (!uatomic_read(thread->has_failed) &&
           (status = event_stream_next(stream, &batch, error)) > 0) {
        if (send_batch(thread, kept, batch, error) < 0)
            return -1;
    }
    return MIN(status, 0);
}

static int end_events(const struct pass_thread *thread, struct error *error)
{
    if (thread->checks)
        data_checks_finish(thread->checks, &thread->plan->view);
    for (uint32_t members = thread->members; members; members &= members - 1) {
        const struct analysis *analysis = first_member(thread, members);
        if (analysis->end_events && analysis->end_events(analysis->context, error) < 0)
            return -1;
    }
    return 0;
}

/* Only a thread that has failed itself returns -1, so the error is that of the real cause. */
static int run_thread(void *context, struct error *error)
{
    const struct pass_thread *thread = context;
    int status = thread->takes_events ? send_events(thread, error) : 0;
    if (status == 0 && !uatomic_read(thread->has_failed))
        status = end_events(thread, error);
    if (status < 0)
        uatomic_set(thread->has_failed, 1);
    return status;
}

/* Divides the consumers among threads, and returns how many those are. */
static unsigned plan_threads(const struct pass_plan *plan,
                             struct pass_thread threads[static THREADS_MAX])
{
    unsigned cores = events_in_pass(plan) >= THREADED_EVENTS_MIN ? plan->settings->jobs : 1;
    unsigned count = 1;
    for (const struct consumer *each = plan->consumers; each < plan->end; each++) {
        bool is_apart = cores > 1 && each->analysis->thread != ANALYSIS_THREAD_shared &&
                        threads[0].members && count < THREADS_MAX;
        if (each->wants_pass)
            add_member(&threads[is_apart ? count++ : 0], each);
    }
    for (unsigned i = 0; i < count; i++)
        threads[i].reads_ahead = threads[i].is_heavy && cores >= 2 * count;
    return count;
}

/* Waits for the threads of these consumers. Returns `status`, unless one is the first to fail. */
static int join_threads(struct pass_thread threads[static THREADS_MAX], uint32_t consumers,
                        int status, struct error *error)
{
    for (unsigned i = 1; i < THREADS_MAX; i++) {
        if (threads[i].worker && threads[i].members & consumers &&
            worker_thread_join(g_steal_pointer(&threads[i].worker), status < 0 ? NULL : error) < 0)
            status = -1;
    }
    return status;
}

/* Runs the first on this thread, and so too any other for which no thread can be started. */
static int start_threads(struct pass_thread *threads, unsigned count, struct error *error)
{
    for (unsigned i = 1; i < count; i++)
        threads[i].worker = worker_thread_start(run_thread, &threads[i], &(struct error){0});
    for (unsigned i = 0; i < count; i++) {
        if (!threads[i].worker && run_thread(&threads[i], error) < 0)
            return -1;
    }
    return 0;
}

static int end_nodes(const struct pass_plan *plan, struct pass_thread *threads, struct error *error)
{
    uint32_t dependent = 0;
    for (const struct consumer *each = plan->consumers; each < plan->end; each++)
        dependent |= (uint32_t)(each->analysis->thread != ANALYSIS_THREAD_independent)
                     << (each - plan->consumers);
    int result = 0;
    for (struct consumer *each = plan->consumers; each < plan->end; each++) {
        const struct analysis *analysis = each->analysis;
        int status = join_threads(threads, dependent | 1U << (each - plan->consumers), 0, error);
        if (uatomic_read(threads->has_failed))
            return status;
        if (each->wants_pass && analysis->end_node)
            status = analysis->end_node(analysis->context, &each->view, error);
        if (status < 0)
            return -1;
        each->view.pass++;
        each->wants_pass = status == ANALYSIS_AGAIN;
        result |= status;
    }
    return result;
}

int pass_run(const struct pass_plan *plan, struct data_checks *checks, struct error *error)
{
    g_assert(plan->end - plan->consumers <= 32);
    rewind_reader(plan);
    int has_failed = 0;
    struct pass_thread threads[THREADS_MAX];
    for (unsigned i = 0; i < THREADS_MAX; i++)
        threads[i] = (struct pass_thread){plan, &has_failed, .checks = i == 0 ? checks : NULL};
    unsigned count = plan_threads(plan, threads);
    progress_begin(plan->settings->progress, "working", count * events_in_pass(plan));
    for (struct consumer *each = plan->consumers; each < plan->end; each++) {
        const struct analysis *analysis = each->analysis;
        if (each->wants_pass && analysis->begin_node &&
            analysis->begin_node(analysis->context, &each->view, error) < 0)
            return -1;
    }
    int status = start_threads(threads, count, error);
    if (status == 0)
        status = end_nodes(plan, threads, error);
    if (status < 0)
        uatomic_set(&has_failed, 1);
    return join_threads(threads, UINT32_MAX, status, error);
}
