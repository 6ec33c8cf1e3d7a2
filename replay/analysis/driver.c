#include "replay/analysis/driver.h"

#include "replay/analysis/pass.h"
#include "replay/analysis/resolve_filter.h"
#include "replay/base/files.h"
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

/* One call of driver_run(). */
struct dispatch {
    struct driver *driver;
    struct pass_plan plan;
    struct read_stats *totals; /* The driver's in the first round; later rounds do not count. */

    /* What the consumers of this round need together. */
    uint32_t channels, sent_channels; /* Those that are read, and those that an analysis gets. */
    bool has_filtered, has_unfiltered, needs_args, needs_clock;
};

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
    struct node_view view = dispatch->plan.view;
    bool is_wanted = false;
    for (struct consumer *each = dispatch->plan.consumers; each < dispatch->plan.end; each++) {
        each->wants_pass = takes_node(each, each->analysis->is_unfiltered ? view.stats : kept) &&
                           (!dispatch->plan.filters_late || each->analysis->takes_empty_nodes ||
                            !is_emptied(kept));
        is_wanted |= each->wants_pass;
    }
    struct node_clock *clock = &dispatch->driver->clocks[view.index];
    if (is_wanted && dispatch->needs_clock && !clock->is_settled &&
        settle_clock(dispatch->driver, clock, view.reader, error) < 0)
        return -1;
    view.clock = clock->plan;
    view.source = clock->source;
    for (struct consumer *each = dispatch->plan.consumers; each < dispatch->plan.end; each++) {
        each->view = view;
        each->view.pass = each->rounds;
        if (!each->analysis->is_unfiltered)
            each->view.stats = kept;
        if (each->view.stats->kept.first_ns)
            each->view.span = each->view.stats->kept;
    }
    bool is_whole = dispatch->has_unfiltered || !view.filter->drops_rows;
    struct data_checks *checks =
        view.warnings ? data_checks_create(view.node, is_whole ? dispatch->channels : 0) : NULL;
    int status = is_wanted ? pass_run(&dispatch->plan, checks, error) : 0;
    g_clear_pointer(&checks, data_checks_destroy);
    while (status == ANALYSIS_AGAIN)
        status = pass_run(&dispatch->plan, NULL, error);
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
        reader_set_channels(reader,
                            dispatch->plan.filters_late ? CHANNELS_ALL : dispatch->channels);
    if (!dispatch->plan.filters_late && !dispatch->plan.needs_ends)
        reader_only_count(reader, ~dispatch->sent_channels & CHANNELS_OF_METRICS);
    if (dispatch->needs_clock && prepare_clock(driver, &driver->clocks[index], reader, error) < 0)
        return -1;

    unsigned failed_nodes = dispatch->totals->failed_nodes;
    int loaded =
        diagnostics_load(reader, driver->inputs, &driver->settings, dispatch->totals, error);
    if (loaded < 0 || dispatch->totals->failed_nodes > failed_nodes)
        return MIN(loaded, 0);

    dispatch->plan.view = (struct node_view){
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
    if (dispatch->plan.filters_late && pass_count_kept(&dispatch->plan, &kept, error) < 0)
        return -1;
    if (loaded > 0)
        read_stats_add(dispatch->totals, &kept);
    return run_passes(dispatch, &kept, error);
}

static void add_up_needs(struct dispatch *dispatch)
{
    dispatch->channels = dispatch->sent_channels = 0;
    dispatch->has_filtered = dispatch->has_unfiltered = false;
    dispatch->needs_args = dispatch->needs_clock = dispatch->plan.needs_ends = false;
    for (const struct consumer *each = dispatch->plan.consumers; each < dispatch->plan.end;
         each++) {
        if (!each->wants_nodes)
            continue;
        dispatch->channels |= each->analysis->channels | each->analysis->counted_channels;
        dispatch->sent_channels |= each->analysis->channels;
        dispatch->has_filtered |= !each->analysis->is_unfiltered;
        dispatch->has_unfiltered |= each->analysis->is_unfiltered;
        dispatch->needs_args |= each->analysis->needs_args;
        dispatch->needs_clock |= each->analysis->needs_clock;
        dispatch->plan.needs_ends |= !each->analysis->skips_ends;
    }
    dispatch->plan.filters_late =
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
    for (struct consumer *each = dispatch->plan.consumers; each < dispatch->plan.end; each++) {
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

static int run_rounds(struct driver *driver, const struct analysis *analyses, unsigned count,
                      struct read_stats *totals, struct error *error)
{
    g_autofree struct consumer *consumers = g_new(struct consumer, count);
    for (unsigned i = 0; i < count; i++)
        consumers[i] = (struct consumer){&analyses[i], .wants_nodes = true};
    struct dispatch dispatch = {
        driver, {consumers, consumers + count, .settings = &driver->settings}, .totals = totals};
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
