#include "replay/analysis/resolve_filter.h"

#include "replay/analysis/launches.h"
#include "replay/analysis/range_names.h"
#include "replay/analysis/steps/steps.h"
#include "replay/base/suggest.h"

enum {
    /* So many names of ranges are remembered, to suggest one. */
    RANGE_NAMES_MAX = 8192
};

static int resolve_ranks(struct filter *filter, const GPtrArray *runs, struct error *error)
{
    filter->kept_runs = g_new0(bool, runs->len);
    bool keeps_any = false;
    bool knows_any = false;
    for (unsigned i = 0; i < runs->len; i++) {
        const struct origin *origin = &((const struct run *)runs->pdata[i])->origin;
        filter->kept_runs[i] =
            filter_keeps_id(filter, FILTER_rank, origin->has_rank ? origin->rank : EVENT_UNKNOWN);
        keeps_any |= filter->kept_runs[i];
        knows_any |= origin->has_rank;
    }
    if (keeps_any)
        return 0;
    error_hint(error, knows_any ? "rocm-lttng info shows each run's rank" : "use --pid instead");
    return fail(error, knows_any ? "no input is from a rank that --rank names"
                                 : "cannot use --rank: no input says which rank it is");
}

struct range_search {
    struct driver *driver;
    struct launches *launches; /* Owned: the present node's. */
    GHashTable *names;         /* Owned: the folded names of the ranges. */
    bool has_found;
};

static int begin_search(void *context, const struct node_view *view G_GNUC_UNUSED,
                        struct error *error G_GNUC_UNUSED)
{
    struct range_search *search = context;
    const struct read_settings *settings = &search->driver->settings;
    search->launches = launches_create(settings->temp_dir, settings->progress);
    return 0;
}

static void match_range(struct range_search *search, const struct event *marker)
{
    struct filter *filter = &search->driver->filter;
    char room[EVENT_NAME_MAX + 1];
    const char *folded = range_name_fold(marker->name, room);
    if (g_hash_table_size(search->names) < RANGE_NAMES_MAX &&
        !g_hash_table_contains(search->names, folded))
        g_hash_table_add(search->names, g_strdup(folded));
    bool is_named = filter_names_range(filter, marker->name);
    if (!filter_names_range(filter, folded) && !is_named)
        return;
    search->has_found = true;
    struct entity_key key = {marker->run, marker->pid, SELECTION_range_times, 0, marker->tid};
    selection_add(filter->selection, key,
                  (struct window){marker->time, MAX(event_last_ns(marker) - 1, marker->time)});
}

/* A thread's ranges are added in time order, so the selection can be asked before it is sealed. */
static int search_event(void *context, const struct event *event, struct error *error)
{
    struct range_search *search = context;
    if (event->type == EVENT_rocm_api_marker_start)
        match_range(search, event);
    if (event_starts_on_gpu(event->type)) {
        bool is_kernel = event->type == EVENT_rocm_gpu_kernel_dispatch_start;
        uint64_t dispatch = is_kernel ? (uint64_t)MAX(event->dispatch_id, 0) : 0;
        return launches_add(search->launches, event, &dispatch, sizeof dispatch, error);
    }
    if (!launches_is_candidate(event))
        return 0;
    bool is_within =
        event->tid != EVENT_UNKNOWN && selection_is_within(search->driver->filter.selection, event);
    return launches_add(search->launches, event, &is_within, sizeof is_within, error);
}

/* The latest work of a process, in the order of the matches. */
struct latest_work {
    struct entity_key key;
    uint64_t correlation_id;
    bool is_within;
};

static int end_search(void *context, const struct node_view *view G_GNUC_UNUSED,
                      struct error *error)
{
    struct range_search *search = context;
    struct selection *selection = search->driver->filter.selection;
    g_autoptr(GHashTable) processes = entity_table_new(g_free);
    const struct launch_match *match;
    int status = launches_finish(search->launches, error);
    while (status >= 0 && (status = launches_next(search->launches, &match, error)) > 0) {
        if (!match->work)
            continue;
        uint64_t id = match->work->correlation_id;
        uint64_t dispatch;
        memcpy(&dispatch, match->work->data, sizeof dispatch);
        struct entity_key key = {match->run, match->pid, SELECTION_correlations, 0, 0};
        struct latest_work *latest = entity_table_get(processes, &key, sizeof *latest);
        /* The ids between two kept ones belong to no work, so one range can span them. */
        uint64_t from = latest->is_within ? MIN(latest->correlation_id, id) : id;
        *latest = (struct latest_work){key, id, match->call && *match->call->data};
        if (latest->is_within)
            selection_add(selection, key, (struct window){from, id});
        key.kind = SELECTION_dispatches;
        if (latest->is_within && dispatch)
            selection_add(selection, key, (struct window){dispatch, dispatch});
    }
    g_clear_pointer(&search->launches, launches_destroy);
    return status;
}

static int refuse_range(const struct range_search *search, struct error *error)
{
    const char *name =
        g_array_index(search->driver->filter.terms[FILTER_within], struct term, 0).text;
    g_autofree char *near = suggest_names(name, search->names);
    if (near)
        error_hint(error, "it needs a whole name; near names: %s", near);
    else
        error_hint(error, "rocm-lttng summary --section ranges lists the ranges");
    return fail(error, "cannot use --within: there is no range \"%s\"", name);
}

static void select_series(struct filter *filter, const struct step_series *series)
{
    const struct step *first = &g_array_index(series->steps, struct step, filter->first_step - 1);
    const struct step *last =
        &g_array_index(series->steps, struct step, MIN(filter->last_step, series->steps->len) - 1);
    /* A step ends where the next begins, and a selection's ranges include their ends. */
    struct window host = {first->host.first_ns, MAX(last->host.last_ns - 1, first->host.first_ns)};
    struct window gpu = {first->span.first_ns, MAX(last->span.last_ns - 1, first->span.first_ns)};
    struct entity_key key = {series->run, series->pid, SELECTION_host_steps, 0, 0};
    selection_add(filter->selection, key, host);
    key.kind = SELECTION_gpu_steps;
    key.agent = series->agent;
    selection_add(filter->selection, key, gpu);
    for (unsigned i = 0; i < series->node->runs->len; i++) {
        const struct run *run = series->node->runs->pdata[i];
        selection_add(filter->selection,
                      (struct entity_key){run->number, .kind = SELECTION_node_steps}, gpu);
    }
}

static int select_steps(struct filter *filter, const struct steps *steps, struct error *error)
{
    unsigned most = 0;
    for (unsigned i = 0; i < steps_series(steps)->len; i++) {
        const struct step_series *series = steps_series(steps)->pdata[i];
        most = MAX(most, series->steps->len);
        if (series->steps->len >= filter->first_step)
            select_series(filter, series);
    }
    if (most >= filter->first_step)
        return 0;
    if (most > 0)
        return fail(error, "cannot use --steps: the last step is number %u", most);
    error_hint(error, "name the range that makes a step with --step, or use --begin and --end");
    return fail(error, "cannot use --steps: no steps were found");
}

int resolve_filter(struct driver *driver, struct error *error)
{
    struct filter *filter = &driver->filter;
    if (filter->terms[FILTER_rank] && resolve_ranks(filter, driver->inputs->runs, error) < 0)
        return -1;
    if (!filter->terms[FILTER_within] && !filter->first_step)
        return 0;
    filter->selection = selection_create();
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct range_search search = {driver, .names = names};
    struct steps *steps = NULL;
    struct analysis analyses[2];
    unsigned count = 0;
    if (filter->terms[FILTER_within])
        analyses[count++] = (struct analysis){
            .channels = ~(1U << CHANNEL_counter | 1U << CHANNEL_sample),
            .is_unfiltered = true,
            .skips_ends = true,
            .context = &search,
            .begin_node = begin_search,
            .event = search_event,
            .end_node = end_search,
        };
    if (filter->first_step) {
        steps =
            steps_create(&(struct step_settings){&driver->settings, .range = filter->step_name});
        analyses[count++] = steps_analysis(steps);
    }
    int status = driver_run_uncounted(driver, analyses, count, error);
    if (status == 0 && filter->terms[FILTER_within] && !search.has_found)
        status = refuse_range(&search, error);
    if (status == 0 && steps)
        status = select_steps(filter, steps, error);
    selection_seal(filter->selection);
    launches_destroy(search.launches);
    g_clear_pointer(&steps, steps_destroy);
    return status;
}
