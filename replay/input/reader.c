#include "replay/input/reader.h"

#include <malloc.h>

#include "replay/input/prescan.h"

struct reader {
    const struct node *node;              /* Borrowed. */
    const struct read_settings *settings; /* Borrowed. */
    int64_t boottime_lead_ns;
    uint32_t channels; /* From reader_set_channels(); or 0, and the filter decides. */
    uint32_t unstored_channels;
    struct cut cut;
    bool reads_once, skips_ends, groups_channels;

    struct string_pool *pool; /* Owned. */
    struct sorter *sorter;    /* Owned. */
    struct read_stats stats;
    struct window window;
    struct slices slices;
    const struct slice *slice; /* The one that is selected, or NULL. */

    struct event_stream *stream;    /* Owned; NULL until reader_next() needs it. */
    const struct event *next, *end; /* Borrowed from the stream. */
};

struct reader *reader_open(const struct node *node, const struct read_settings *settings)
{
    struct reader *reader = g_new0(struct reader, 1);
    reader->node = node;
    reader->settings = settings;
    return reader;
}

void reader_rewind(struct reader *reader)
{
    g_clear_pointer(&reader->stream, event_stream_close);
    reader->next = reader->end = NULL;
}

static void unload(struct reader *reader)
{
    reader_rewind(reader);
    reader->slice = NULL;
    slices_clear(&reader->slices);
    read_stats_clear(&reader->stats);
    g_clear_pointer(&reader->sorter, sorter_destroy);
    g_clear_pointer(&reader->pool, string_pool_destroy);
}

void reader_close(struct reader *reader)
{
    if (reader)
        unload(reader);
    g_free(reader);
}

const struct node *reader_node(const struct reader *reader)
{
    return reader->node;
}

void reader_set_boottime_lead(struct reader *reader, int64_t lead_ns)
{
    reader->boottime_lead_ns = lead_ns;
}

void reader_set_channels(struct reader *reader, uint32_t channels)
{
    reader->channels = channels;
}

void reader_only_count(struct reader *reader, uint32_t channels)
{
    reader->unstored_channels = channels;
}

void reader_group_channels(struct reader *reader)
{
    reader->groups_channels = true;
}

/* With no timed row, the info events still need a time. */
static struct window or_exit_time(const struct reader *reader, struct window extent)
{
    uint64_t exit_ns = MAX(reader->node->origin.exit_ns, 1);
    return extent.first_ns ? extent : (struct window){exit_ns, exit_ns};
}

int reader_measure(const struct reader *reader, struct window *extent, struct error *error)
{
    int status = prescan_extent(reader->node->runs, reader->settings, reader->boottime_lead_ns,
                                extent, error);
    *extent = or_exit_time(reader, *extent);
    return status;
}

void reader_set_cut(struct reader *reader, const struct cut *cut)
{
    reader->cut = *cut;
}

/* The slices divide the part of the run that is in the window, whatever the other filters keep. */
static int plan_slices(struct reader *reader, struct window extent, struct error *error)
{
    struct window whole = {MAX(extent.first_ns, reader->window.first_ns),
                           MIN(extent.last_ns, reader->window.last_ns)};
    whole.first_ns = MAX(whole.first_ns, 1);
    whole.last_ns = MAX(whole.last_ns, whole.first_ns);
    return slices_plan(&reader->slices, &reader->cut, &whole, error);
}

/* A process that writes only some of the slices reads only the rows in their time range. */
static int narrow_to_share(struct reader *reader, struct window *window, struct error *error)
{
    struct window extent;
    if (prescan_extent(reader->node->runs, reader->settings, reader->boottime_lead_ns, &extent,
                       error) < 0 ||
        plan_slices(reader, extent, error) < 0)
        return -1;
    const GArray *list = reader->slices.list;
    *window = (struct window){0, 0};
    if (list->len > 0)
        *window = (struct window){g_array_index(list, struct slice, 0).bounds.first_ns,
                                  g_array_index(list, struct slice, list->len - 1).bounds.last_ns};
    return 0;
}

int reader_load(struct reader *reader, struct error *error)
{
    const struct read_settings *settings = reader->settings;
    const GPtrArray *runs = reader->node->runs;
    bool cuts = reader->cut.count || reader->cut.every_ns;
    unload(reader);
    reader->groups_channels &= !cuts;
    if (prescan_window(runs, settings, reader->boottime_lead_ns, &reader->window, error) < 0)
        return -1;
    struct window window = reader->channels ? WINDOW_ALL : reader->window;
    if (cuts && reader->cut.shares > 1 && narrow_to_share(reader, &window, error) < 0)
        return -1;

    reader->pool = string_pool_create();
    reader->sorter = sorter_create(settings->temp_dir);
    sorter_expect_writers(reader->sorter, read_workers(settings));
    struct filter by_channel = {.drops_rows = true,
                                .included = reader->channels,
                                .drops_args = settings->filter->drops_args};
    struct load_plan plan = {
        settings,
        {reader->channels ? &by_channel : settings->filter, window, reader->pool, reader->sorter,
         .allocations = sorter_create(settings->temp_dir), .prescan = settings->take_unsorted,
         .forget_run = settings->forget_unsorted, .context = settings->unsorted_context,
         .skips_causes = settings->skips_causes, .is_by_channel = reader->channels,
         .groups_channels = reader->groups_channels, .unstored_channels = reader->unstored_channels,
         .wants_short_names =
             !reader->channels && !settings->skips_short_names && !settings->take_unsorted},
        .boottime_lead_ns = reader->boottime_lead_ns,
        .node = reader->node,
    };
    sorter_expect_writers(plan.config.allocations, read_workers(settings));
    int status = runs_load(runs, &plan, &reader->stats, error);
    sorter_destroy(plan.config.allocations);
    if (reader->channels)
        reader->stats.filtered = 0;
    if (status < 0 ||
        sorter_seal(reader->sorter, read_workers(settings), settings->progress, error) < 0)
        return -1;
    /* What the workers have freed would otherwise stay in their arenas. */
    malloc_trim(0);
    if (!cuts)
        return 0;
    if (!reader->slices.list && plan_slices(reader, reader->stats.extent, error) < 0)
        return -1;
    return slices_fill(&reader->slices, reader->sorter, reader->pool, settings->temp_dir,
                       settings->progress, error);
}

const struct read_stats *reader_stats(const struct reader *reader)
{
    return &reader->stats;
}

const struct string_pool *reader_pool(const struct reader *reader)
{
    return reader->pool;
}

struct window reader_window(const struct reader *reader)
{
    return reader->window;
}

struct window reader_extent(const struct reader *reader)
{
    return or_exit_time(reader, reader->stats.extent);
}

static const struct read_stats *selected_stats(const struct reader *reader)
{
    return reader->slice ? &reader->slice->stats : &reader->stats;
}

struct window reader_span(const struct reader *reader)
{
    uint64_t first_ns = reader_extent(reader).first_ns;
    struct window kept = selected_stats(reader)->kept;
    struct window span = kept.first_ns ? kept : (struct window){first_ns, first_ns};
    /* Trace Compass keeps no order among equal times, and its charts need the info events first. */
    if (reader->settings->add_events && !reader->slice && span.first_ns > 1)
        span.first_ns--;
    return span;
}

const struct slices *reader_slices(const struct reader *reader)
{
    return &reader->slices;
}

void reader_select(struct reader *reader, unsigned index)
{
    reader_rewind(reader);
    reader->slice = &g_array_index(reader->slices.list, struct slice, index);
}

void reader_read_once(struct reader *reader)
{
    reader->reads_once = true;
}

void reader_skip_ends(struct reader *reader, bool skips)
{
    reader->skips_ends = skips;
}

unsigned reader_group_count(const struct reader *reader)
{
    return reader->groups_channels ? CHANNEL_GROUP_COUNT : 1;
}

struct event_stream *reader_open_stream(const struct reader *reader, unsigned group)
{
    uint64_t total = 0;
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (!reader->groups_channels || channel_group_of(channel) == group)
            total += selected_stats(reader)->events[channel];
    }
    struct timeline *timeline;
    if (reader->slice) {
        const struct slice *first = &g_array_index(reader->slices.list, struct slice, 0);
        timeline = slices_play(&reader->slices, (unsigned)(reader->slice - first), reader->sorter,
                               reader->pool);
    } else {
        timeline = timeline_open(reader->pool, reader_span(reader).first_ns);
        struct merge *events = sorter_merge_bucket(reader->sorter, group);
        if (reader->reads_once)
            merge_consume(events);
        timeline_append(timeline, events, false);
        if (reader->skips_ends || reader->settings->take_unsorted) {
            timeline_skip_ends(timeline);
            total = sorter_records(reader->sorter);
        }
    }
    return event_stream_open(timeline, total, reader->settings->progress);
}

int reader_next(struct reader *reader, const struct event **event, struct error *error)
{
    if (G_UNLIKELY(reader->next == reader->end)) {
        if (!reader->stream) {
            reader->stream = reader_open_stream(reader, 0);
            if (reader->settings->jobs > 1)
                event_stream_read_ahead(reader->stream);
        }
        const struct batch *batch;
        int status = event_stream_next(reader->stream, &batch, error);
        if (status <= 0)
            return status;
        reader->next = batch->events;
        reader->end = batch->events + batch->count;
    }
    *event = reader->next++;
    return 1;
}
