#include "replay/input/prescan.h"

#include <inttypes.h>
#include <string.h>

#include "replay/base/hash.h"
#include "replay/base/suggest.h"

/* Returns 1 if there are faults. They are left for the load that follows to report. */
static int prescan(const GPtrArray *runs, struct load_plan plan, struct window *extent,
                   struct error *error)
{
    struct filter keeps_all = {0};
    struct read_stats stats = {0};
    plan.config.filter = plan.config.filter ? plan.config.filter : &keeps_all;
    plan.config.window = WINDOW_ALL;
    plan.config.pool = string_pool_create();
    int status = runs_load(runs, &plan, &stats, error);
    if (extent)
        *extent = stats.extent;
    status = status < 0 ? -1 : read_stats_is_partial(&stats);
    read_stats_clear(&stats);
    string_pool_destroy(plan.config.pool);
    return status;
}

/* The sum of the hashes of one worker's events. Each has a cache line to itself. */
struct worker_digest {
    _Alignas(64) uint64_t sum;
};

static void add_to_digest(void *digests, unsigned worker, const struct event *event)
{
    if (event->type == EVENT_rocm_info_run)
        return;
    uint64_t hash = hash_number(event->type, event->time);
    for (const struct field *field = event_classes[event->type].fields; field->name; field++) {
        union field_value value = field_read(field, event);
        if (field->type == FIELD_text)
            hash = hash_bytes(hash, value.text, strlen(value.text));
        else if (field->offset != offsetof(struct event, run) &&
                 field->offset != offsetof(struct event, lane))
            hash = hash_number(hash, value.number);
    }
    ((struct worker_digest *)digests)[worker].sum += hash;
}

int prescan_digest(struct run *run, const struct read_settings *settings, uint64_t *digest,
                   struct error *error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, run);
    struct worker_digest digests[WORKERS_MAX] = {{0}};
    struct load_plan plan = {.settings = settings,
                             .config = {.prescan = add_to_digest, .context = digests}};
    int status = prescan(runs, plan, NULL, error);
    status = MIN(status, 0);
    *digest = 0;
    for (unsigned i = 0; i < WORKERS_MAX; i++)
        *digest += digests[i].sum;
    return status;
}

static void keep_earlier(struct first_interval *first, struct first_interval other)
{
    /* The subtraction wraps 0, which stands for none, around to the largest value. */
    if (other.start_ns - 1 < first->start_ns - 1 ||
        (other.start_ns == first->start_ns &&
         (other.duration_ns != first->duration_ns ? other.duration_ns > first->duration_ns
                                                  : other.tid < first->tid)))
        *first = other;
}

static void add_to_outline(void *outlines, unsigned worker, const struct event *event)
{
    struct run_outline *outline = (struct run_outline *)outlines + worker;
    if (!event_is_start(event->type) || !event->duration)
        return;
    outline->intervals++;
    keep_earlier(&outline->first[event_classes[event->type].channel],
                 (struct first_interval){event->time, event->duration, event->tid});
}

int prescan_outline(struct run *run, const struct read_settings *settings,
                    struct run_outline *outline, struct error *error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_autofree struct run_outline *parts = g_new0(struct run_outline, WORKERS_MAX);
    g_ptr_array_add(runs, run);
    struct filter without_args = {.drops_args = true};
    struct load_plan plan = {
        settings, .config = {&without_args, .prescan = add_to_outline, .context = parts}};
    int status = prescan(runs, plan, NULL, error);
    if (status < 0)
        return -1;
    outline->is_partial = status > 0;
    for (unsigned i = 0; i < WORKERS_MAX; i++) {
        outline->intervals += parts[i].intervals;
        for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
            keep_earlier(&outline->first[channel], parts[i].first[channel]);
    }
    return 0;
}

int prescan_extent(const GPtrArray *runs, const struct read_settings *settings,
                   int64_t boottime_lead_ns, struct window *extent, struct error *error)
{
    return prescan(runs,
                   (struct load_plan){settings, {0}, boottime_lead_ns, .wants_only_extent = true},
                   extent, error) < 0
               ? -1
               : 0;
}

enum {
    MARKER_NAMES_MAX = 8192
};

/* The markers that `begin` and `end` name. */
struct marker_search {
    const struct time_expr *edges[2];
    GMutex lock; /* Guards the members below. */
    struct window spans[2];
    GHashTable *names;
};

static void note_marker(void *context, unsigned worker G_GNUC_UNUSED, const struct event *event)
{
    struct marker_search *search = context;
    if (!event->time)
        return;
    g_mutex_lock(&search->lock);
    for (unsigned i = 0; i < 2; i++) {
        if (g_strcmp0(search->edges[i]->marker, event->name) == 0)
            window_widen(&search->spans[i], event->time, event_last_ns(event));
    }
    if (g_hash_table_size(search->names) < MARKER_NAMES_MAX)
        g_hash_table_add(search->names, g_strdup(event->name));
    g_mutex_unlock(&search->lock);
}

static int refuse_marker(const struct marker_search *search, const char *name, struct error *error)
{
    g_autofree char *near = suggest_names(name, search->names);
    if (g_regex_match_simple("^\\d\\d?:\\d\\d", name, 0, 0))
        error_hint(
            error,
            "times of day are for viewers; give raw nanoseconds, as idle and info show them");
    else if (near)
        error_hint(error, "near names: %s", near);
    else
        error_hint(error, "give a marker's whole message, raw nanoseconds, 1.5s or 25%%");
    return fail(error, "there is no marker \"%s\"", name);
}

int prescan_window(const GPtrArray *runs, const struct read_settings *settings,
                   int64_t boottime_lead_ns, struct window *window, struct error *error)
{
    const struct filter *filter = settings->filter;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct marker_search search = {.edges = {&filter->begin, &filter->end}, .names = names};
    struct filter markers = {.drops_rows = true, .included = 1U << CHANNEL_marker};
    struct load_plan plan = {settings,
                             {&markers, .prescan = note_marker, .context = &search},
                             boottime_lead_ns,
                             .wants_only_extent = false};
    struct window extent = {0};
    int status = 0;
    if (filter->begin.marker || filter->end.marker)
        status = prescan(runs, plan, &extent, error) < 0 ? -1 : 0;
    else if (filter->begin.kind > TIME_EXPR_ABSOLUTE || filter->end.kind > TIME_EXPR_ABSOLUTE)
        status = prescan_extent(runs, settings, boottime_lead_ns, &extent, error);

    *window = WINDOW_ALL;
    for (unsigned i = 0; status == 0 && i < 2; i++) {
        const struct time_expr *expression = search.edges[i];
        uint64_t *edge = i ? &window->last_ns : &window->first_ns;
        if (expression->marker && !search.spans[i].first_ns)
            return refuse_marker(&search, expression->marker, error);
        if (expression->marker)
            *edge = i ? search.spans[i].last_ns : search.spans[i].first_ns;
        else if (expression->kind != TIME_EXPR_NONE)
            *edge = time_expr_in(expression, extent.first_ns, extent.last_ns);
    }
    if (status < 0 || window->first_ns <= window->last_ns)
        return status;
    error_hint(error, "swap them; an offset with a minus counts from the end");
    return fail(error, "--begin, at %" PRIu64 " ns, is after --end, at %" PRIu64 " ns",
                window->first_ns, window->last_ns);
}
