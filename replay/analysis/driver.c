#include "replay/analysis/driver.h"

#include "replay/analysis/resolve_filter.h"
#include "replay/base/files.h"
#include "replay/base/hash.h"
#include "replay/base/label.h"
#include "replay/base/worker_thread.h"

void driver_init(struct driver *driver, const char *const *paths)
{
    driver->paths = paths;
    driver->settings = (struct read_settings){
        .filter = &driver->filter,
        .progress = &driver->progress,
        .temp_dir = files_temp_dir(),
        .jobs = usable_cpu_count(),
    };
}

void driver_clear(struct driver *driver)
{
    read_stats_clear(&driver->stats);
    inputs_close(driver->inputs);
    g_clear_pointer(&driver->sched_sources, g_ptr_array_unref);
    g_free(driver->clocks);
    g_clear_pointer(&driver->warnings, g_array_unref);
    filter_clear(&driver->filter);
}

int driver_open(struct driver *driver, struct error *error)
{
    driver->inputs = inputs_open(driver->paths, &driver->settings, error);
    if (!driver->inputs)
        return -1;
    read_stats_add(&driver->stats, &driver->inputs->stats);
    driver->warnings = g_array_new(FALSE, FALSE, sizeof(struct data_warning));
    driver->clocks = g_new0(struct node_clock, driver->inputs->nodes->len);
    if (clock_options_check(&driver->clock_options, driver->inputs->nodes, error) < 0)
        return -1;
    return resolve_filter(driver, error);
}

int driver_find_sources(struct driver *driver, const char *const *paths, struct error *error)
{
    driver->sched_sources = sched_sources_find(paths, driver->paths, driver->inputs->nodes,
                                               driver->clock_options.allows_mismatch, error);
    return driver->sched_sources ? 0 : -1;
}

char *driver_title(const struct driver *driver)
{
    if (!driver->paths[1])
        return g_strdup(driver->paths[0]);
    return g_strdup_printf("%s inputs", label_count(g_strv_length((char **)driver->paths)).text);
}

void driver_prefer_temp_dir(struct driver *driver, const char *folder)
{
    if (!driver->has_own_temp_dir && files_is_writable(folder))
        driver->settings.temp_dir = folder;
}

int driver_load(struct driver *driver, struct reader *reader, struct error *error)
{
    return diagnostics_load(reader, driver->inputs, &driver->settings, &driver->stats, error);
}

void driver_count(struct driver *driver, const struct reader *reader)
{
    read_stats_add(&driver->stats, reader_stats(reader));
}

int driver_check_filter(const struct driver *driver, struct error *error)
{
    return diagnostics_check(&driver->stats, &driver->filter, error);
}

static void choose_source(const struct driver *driver, struct node_clock *clock,
                          const struct node *node, struct window extent)
{
    struct clock_plan given = {0};
    clock_option_get(&driver->clock_options, CLOCK_OPTION_shift, node, &given.shift.ns);
    clock->source =
        sched_sources_choose(driver->sched_sources, node, clock_plan_shifted(&given, extent),
                             driver->clock_options.allows_mismatch, &clock->unused_sources);
    if (clock->source)
        clock->plan.reference = clock->source->clock;
}

/* A node that has rows on two clocks must know its shift, and so its source, before the load. */
static int prepare_clock(struct driver *driver, struct node_clock *clock, struct reader *reader,
                         struct error *error)
{
    const struct node *node = reader_node(reader);
    if (!node->origin.has_two_clocks || !driver->sched_sources)
        return 0;
    /* A run that cannot be measured is left for the load to report. */
    struct window extent = {0};
    if (driver->sched_sources->len > 1)
        reader_measure(reader, &extent, &(struct error){0});
    choose_source(driver, clock, node, extent);
    return clock_plan_prepare(&clock->plan, &driver->clock_options, reader, &driver->settings,
                              error);
}

static int settle_clock(struct driver *driver, struct node_clock *clock,
                        const struct reader *reader, struct error *error)
{
    if (driver->sched_sources && !clock->source)
        choose_source(driver, clock, reader_node(reader), reader_extent(reader));
    clock->is_settled = true;
    /* A shift is the difference to a source's clock, so it means nothing without one. */
    return clock_plan_finish(&clock->plan,
                             clock->source ? &driver->clock_options : &(struct clock_options){0},
                             reader, error);
}

/* An analysis, and where the driver has got to with it. */
struct consumer {
    const struct analysis *analysis;
    struct node_view view;
    bool wants_type[EVENT_TYPE_COUNT];
    bool wants_nodes; /* It takes part in this round over the nodes. */
    bool wants_pass;  /* It takes part in the next pass over this node's events. */
    unsigned rounds;  /* That it has finished. */
};

/* One call of driver_run(). */
struct dispatch {
    struct driver *driver;
    struct consumer *consumers, *end;
    struct read_stats *totals; /* The driver's in the first round; later rounds do not count. */

    /* What the consumers of this round need together. */
    uint32_t channels, sent_channels; /* Those that are read, and those that an analysis gets. */
    bool has_filtered, has_unfiltered, needs_args, needs_clock, needs_ends;

    /*
     * When some consumers want the user's filter and others do not, the reader loads everything and
     * the filter is applied here, to the sorted events.
     */
    bool filters_late;
    struct node_view view;
    GHashTable *kept_intervals; /* A set of `struct interval_key`: those kept and still open. */

    struct data_checks *checks; /* During the first pass over a node's events; otherwise NULL. */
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

/* Tests an event against the user's filter. An end is kept if its start was. */
static bool filter_late(struct dispatch *dispatch, const struct event *event)
{
    struct interval_key key = {event_last_ns(event), event->id, event->run, event->lane,
                               event->type};
    if (event_classes[event->type].channel == CHANNEL_info)
        return true;
    if (is_end(event->type))
        return g_hash_table_remove(dispatch->kept_intervals, &key);
    if (!node_view_keeps(&dispatch->view, event))
        return false;
    key.end_type = event_end_of(event->type);
    if (dispatch->needs_ends && event_is_start(event->type))
        g_hash_table_add(dispatch->kept_intervals, g_memdup2(&key, sizeof key));
    return true;
}

static void begin_pass(struct dispatch *dispatch, struct reader *reader)
{
    reader_skip_ends(reader, !dispatch->needs_ends);
    reader_rewind(reader);
    /* Nearly all events are the starts and ends of intervals. */
    uint64_t events = read_stats_total_events(reader_stats(reader));
    progress_begin(dispatch->driver->settings.progress, "working",
                   dispatch->needs_ends ? events : (events + 1) / 2);
}

/* Makes `stats` what the reader would have counted if it had applied the user's filter. */
static int count_late(struct dispatch *dispatch, struct reader *reader, struct read_stats *stats,
                      struct error *error)
{
    memset(stats->events, 0, sizeof stats->events);
    stats->events[CHANNEL_info] = reader_stats(reader)->events[CHANNEL_info];
    stats->kept = (struct window){0};
    begin_pass(dispatch, reader);
    const struct event *event;
    int status;
    while ((status = reader_next(reader, &event, error)) > 0) {
        bool is_kept = filter_late(dispatch, event);
        if (is_end(event->type) || event_classes[event->type].channel == CHANNEL_info)
            continue;
        if (is_kept)
            read_stats_count(stats, event);
        stats->filtered += !is_kept;
    }
    return status;
}

static int send_events(struct dispatch *dispatch, struct reader *reader, struct error *error)
{
    const struct event *event;
    int status;
    while ((status = reader_next(reader, &event, error)) > 0) {
        if (dispatch->checks)
            data_checks_add(dispatch->checks, event);
        bool is_kept = !dispatch->filters_late || filter_late(dispatch, event);
        for (struct consumer *each = dispatch->consumers; each < dispatch->end; each++) {
            const struct analysis *analysis = each->analysis;
            if (each->wants_pass && each->wants_type[event->type] &&
                (is_kept || analysis->is_unfiltered) &&
                analysis->event(analysis->context, event, error) < 0)
                return -1;
        }
    }
    return status;
}

/* Returns ANALYSIS_AGAIN if a consumer has asked for another pass. */
static int run_pass(struct dispatch *dispatch, struct reader *reader, struct error *error)
{
    bool wants_events = false;
    begin_pass(dispatch, reader);
    for (struct consumer *each = dispatch->consumers; each < dispatch->end; each++) {
        const struct analysis *analysis = each->analysis;
        if (each->wants_pass && analysis->begin_node &&
            analysis->begin_node(analysis->context, &each->view, error) < 0)
            return -1;
        wants_events |= each->wants_pass && analysis->event;
    }
    if (wants_events && send_events(dispatch, reader, error) < 0)
        return -1;
    if (dispatch->checks)
        data_checks_finish(dispatch->checks, &dispatch->view);
    g_clear_pointer(&dispatch->checks, data_checks_destroy);
    int result = 0;
    for (struct consumer *each = dispatch->consumers; each < dispatch->end; each++) {
        const struct analysis *analysis = each->analysis;
        int status = each->wants_pass && analysis->end_node
                         ? analysis->end_node(analysis->context, &each->view, error)
                         : 0;
        if (status < 0)
            return -1;
        each->view.pass++;
        each->wants_pass = status == ANALYSIS_AGAIN;
        result |= status;
    }
    return result;
}

static bool is_emptied(const struct read_stats *stats)
{
    return stats->filtered && !stats->kept.first_ns;
}

static bool takes_node(const struct consumer *consumer, const struct read_stats *stats)
{
    const struct analysis *analysis = consumer->analysis;
    bool has_required = !analysis->required_channels;
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        has_required |= (analysis->required_channels >> channel & 1) && stats->events[channel];
    return consumer->wants_nodes && has_required &&
           (analysis->takes_empty_nodes || !is_emptied(stats));
}

/* Runs the passes over a loaded node. `kept` counts what the user's filter leaves of it. */
static int run_passes(struct dispatch *dispatch, const struct read_stats *kept, struct error *error)
{
    struct node_view view = dispatch->view;
    bool is_wanted = false;
    for (struct consumer *each = dispatch->consumers; each < dispatch->end; each++) {
        each->wants_pass =
            takes_node(each, each->analysis->is_unfiltered ? view.stats : kept) &&
            (!dispatch->filters_late || each->analysis->takes_empty_nodes || !is_emptied(kept));
        is_wanted |= each->wants_pass;
    }
    struct node_clock *clock = &dispatch->driver->clocks[view.index];
    if (is_wanted && dispatch->needs_clock && !clock->is_settled &&
        settle_clock(dispatch->driver, clock, view.reader, error) < 0)
        return -1;
    view.clock = clock->plan;
    view.source = clock->source;
    for (struct consumer *each = dispatch->consumers; each < dispatch->end; each++) {
        each->view = view;
        each->view.pass = each->rounds;
        if (!each->analysis->is_unfiltered)
            each->view.stats = kept;
        if (each->view.stats->kept.first_ns)
            each->view.span = each->view.stats->kept;
    }
    bool is_whole = dispatch->has_unfiltered || !view.filter->drops_rows;
    if (view.warnings)
        dispatch->checks = data_checks_create(view.node, is_whole ? dispatch->channels : 0);
    int status = is_wanted ? ANALYSIS_AGAIN : 0;
    while (status == ANALYSIS_AGAIN)
        status = run_pass(dispatch, view.reader, error);
    g_clear_pointer(&dispatch->checks, data_checks_destroy);
    return status;
}

/* The window of --begin and --end, narrowed to the steps that --steps chooses on the node. */
static struct window chosen_window(const struct filter *filter, const struct reader *reader)
{
    struct window window = reader_window(reader);
    const struct run *run = reader_node(reader)->runs->pdata[0];
    if (!filter->first_step)
        return window;
    struct window steps = selection_bounds(
        filter->selection, (struct entity_key){run->number, .kind = SELECTION_node_steps});
    if (!steps.first_ns)
        return window;
    return (struct window){CLAMP(steps.first_ns, window.first_ns, window.last_ns),
                           CLAMP(steps.last_ns + 1, window.first_ns, window.last_ns)};
}

static int run_node(struct dispatch *dispatch, struct reader *reader, unsigned index,
                    struct error *error)
{
    struct driver *driver = dispatch->driver;
    if (dispatch->has_unfiltered || (!driver->filter.drops_rows && ~dispatch->channels))
        reader_set_channels(reader, dispatch->filters_late ? CHANNELS_ALL : dispatch->channels);
    if (!dispatch->filters_late && !dispatch->needs_ends)
        reader_only_count(reader, ~dispatch->sent_channels & CHANNELS_OF_METRICS);
    if (dispatch->needs_clock && prepare_clock(driver, &driver->clocks[index], reader, error) < 0)
        return -1;

    unsigned failed_nodes = dispatch->totals->failed_nodes;
    int loaded =
        diagnostics_load(reader, driver->inputs, &driver->settings, dispatch->totals, error);
    if (loaded < 0 || dispatch->totals->failed_nodes > failed_nodes)
        return MIN(loaded, 0);

    dispatch->view = (struct node_view){
        .node = reader_node(reader),
        .index = index,
        .stats = reader_stats(reader),
        .span = reader_span(reader),
        .window = chosen_window(&driver->filter, reader),
        .filter = &driver->filter,
        .reader = reader,
        .node_count = driver->inputs->nodes->len,
        .warnings = dispatch->totals == &driver->stats ? driver->warnings : NULL,
    };
    /* A shallow copy: it borrows the reader's lists of faults and rejections. */
    struct read_stats kept = *reader_stats(reader);
    if (dispatch->filters_late && count_late(dispatch, reader, &kept, error) < 0)
        return -1;
    if (loaded > 0)
        read_stats_add(dispatch->totals, &kept);
    return run_passes(dispatch, &kept, error);
}

static void add_up_needs(struct dispatch *dispatch)
{
    dispatch->channels = 0;
    dispatch->sent_channels = 1U << CHANNEL_info;
    dispatch->has_filtered = dispatch->has_unfiltered = false;
    dispatch->needs_args = dispatch->needs_clock = dispatch->needs_ends = false;
    for (const struct consumer *each = dispatch->consumers; each < dispatch->end; each++) {
        if (!each->wants_nodes)
            continue;
        dispatch->channels |= each->analysis->channels | each->analysis->counted_channels;
        dispatch->sent_channels |= each->analysis->channels;
        dispatch->has_filtered |= !each->analysis->is_unfiltered;
        dispatch->has_unfiltered |= each->analysis->is_unfiltered;
        dispatch->needs_args |= each->analysis->needs_args;
        dispatch->needs_clock |= each->analysis->needs_clock;
        dispatch->needs_ends |= !each->analysis->skips_ends;
    }
    dispatch->filters_late =
        dispatch->has_filtered && dispatch->has_unfiltered && dispatch->driver->filter.drops_rows;
}

/* Reads every node once. Returns ANALYSIS_AGAIN if a consumer has asked for another round. */
static int run_round(struct dispatch *dispatch, struct error *error)
{
    struct driver *driver = dispatch->driver;
    add_up_needs(dispatch);
    struct filter filter = driver->filter;
    filter.drops_args |= !dispatch->needs_args;
    struct read_settings settings = driver->settings;
    settings.filter = &filter;
    settings.skips_short_names = !dispatch->needs_args;
    for (unsigned i = 0; i < driver->inputs->nodes->len; i++) {
        struct reader *reader = reader_open(driver->inputs->nodes->pdata[i], &settings);
        int status = run_node(dispatch, reader, i, error);
        reader_close(reader);
        if (status < 0)
            return -1;
    }
    if (driver_check_filter(driver, error) < 0)
        return -1;
    int result = 0;
    for (struct consumer *each = dispatch->consumers; each < dispatch->end; each++) {
        const struct analysis *analysis = each->analysis;
        int status =
            each->wants_nodes && analysis->finish ? analysis->finish(analysis->context, error) : 0;
        if (status < 0)
            return -1;
        each->rounds++;
        each->wants_nodes = status == ANALYSIS_AGAIN;
        result |= status;
    }
    return result;
}

static void consumer_init(struct consumer *consumer, const struct analysis *analysis)
{
    *consumer = (struct consumer){analysis, .wants_nodes = true};
    for (enum event_type type = 0; analysis->event && type < EVENT_TYPE_COUNT; type++) {
        enum channel channel = event_classes[type].channel;
        consumer->wants_type[type] =
            (channel == CHANNEL_info || (analysis->channels >> channel & 1)) &&
            !(analysis->skips_ends && is_end(type));
    }
}

static int run_rounds(struct driver *driver, const struct analysis *analyses, unsigned count,
                      struct read_stats *totals, struct error *error)
{
    g_autofree struct consumer *consumers = g_new(struct consumer, count);
    g_autoptr(GHashTable) kept = g_hash_table_new_full(interval_hash, interval_equal, g_free, NULL);
    for (unsigned i = 0; i < count; i++)
        consumer_init(&consumers[i], &analyses[i]);
    struct dispatch dispatch = {driver, consumers, consumers + count, totals,
                                .kept_intervals = kept};
    int status = run_round(&dispatch, error);
    while (status == ANALYSIS_AGAIN) {
        struct read_stats repeated = {0};
        dispatch.totals = &repeated;
        status = run_round(&dispatch, error);
        read_stats_clear(&repeated);
    }
    return status;
}

int driver_run(struct driver *driver, const struct analysis *analyses, unsigned count,
               struct error *error)
{
    return run_rounds(driver, analyses, count, &driver->stats, error);
}

int driver_run_uncounted(struct driver *driver, const struct analysis *analyses, unsigned count,
                         struct error *error)
{
    struct read_stats unused = {0};
    int status = run_rounds(driver, analyses, count, &unused, error);
    read_stats_clear(&unused);
    return status;
}
