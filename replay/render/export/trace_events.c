#include "replay/render/export/trace_events.h"

#include "replay/base/label.h"
#include "replay/base/print.h"
#include "replay/render/export/arrows.h"
#include "replay/render/export/event_args.h"
#include "replay/render/export/export_output.h"
#include "replay/render/export/json_buffer.h"
#include "replay/render/export/tracks.h"

enum {
    /* A browser gives Perfetto a few gigabytes, and it needs several times the size of its JSON. */
    BROWSER_BYTES_MAX = 500 << 20,
};

/* What was written of one node. */
struct export_totals {
    const struct node *node;
    uint64_t zero_ns;  /* The profiler's time at the file's 0, or with --sync the common time. */
    struct label date; /* The date at that time. */
    const char *date_basis;
    uint64_t slices, instants, counter_values, diagnoses;
    struct arrow_counts arrows;
};

struct trace_events {
    struct export_options options;
    const struct driver *driver;
    struct track_ids ids;
    GArray *nodes; /* Owned: of `struct export_totals`. */
    bool has_entries;
    uint64_t first_arrow;

    /* For the node that is being read: */
    bool is_writing; /* This is the second pass. */
    struct export_totals totals;
    const struct clock_plan *plan; /* NULL unless its times move onto the common clock. */
    struct tracks tracks;
    GPtrArray *sums;       /* Owned: the series whose sum has not been written yet. */
    struct arrows *arrows; /* Owned. */
    struct arrow_ends next_ends;
    uint64_t position; /* Of the next event. */

    struct export_output output;
};

/* Starts an element of an array. The caller stores the element's end in `output.at`. */
static char *begin_entry(struct trace_events *writer)
{
    export_output_make_room(&writer->output);
    *writer->output.at = ',';
    char *at = writer->output.at + writer->has_entries;
    writer->has_entries = true;
    return json_put_literal(at, "\n{");
}

/* Viewers hold times in doubles, which keep nanoseconds only for small numbers. */
static char *put_time(const struct trace_events *writer, char *at, uint64_t time)
{
    return json_put_microseconds(json_put_literal(at, ",\"ts\":"), time - writer->totals.zero_ns);
}

static char *put_address(char *at, const struct track_lane *lane)
{
    memcpy(at, lane->address, sizeof lane->address);
    return at + lane->address_size;
}

static void write_slice(struct trace_events *writer, const struct event *event,
                        const struct track_lane *lane, const char *kernel)
{
    enum channel channel = event_classes[event->type].channel;
    char *at = begin_entry(writer);
    if (event_is_start(event->type)) {
        at = put_time(writer, json_put_literal(at, "\"ph\":\"X\""), event->time);
        at = json_put_microseconds(json_put_literal(at, ",\"dur\":"), event->duration);
        ++*(channel == CHANNEL_analysis ? &writer->totals.diagnoses : &writer->totals.slices);
    } else {
        at = put_time(writer, json_put_literal(at, "\"ph\":\"i\",\"s\":\"t\""), event->time);
        writer->totals.instants++;
    }
    at = put_address(at, lane);
    at = json_text_put(json_put_literal(at, ",\"name\":"), kernel ? kernel : event->name);
    at = stpcpy(json_put_literal(at, ",\"cat\":\""), channel_names[channel]);
    at = event_args_put(json_put_literal(at, "\",\"args\":{"), event);
    /* The channel does not tell these apart. */
    if (channel == CHANNEL_region || channel == CHANNEL_analysis ||
        event->type == EVENT_rocm_metric_sample)
        at = json_text_put(json_put_literal(at, ",\"category\":"), event->category);
    if (kernel)
        at = json_text_put(json_put_literal(at, ",\"call\":"), event->name);
    writer->output.at = json_put_literal(at, "}}");
}

/* A viewer ties an arrow to the slice around its time. Slices often touch, so it is 1 ns inside. */
static void write_arrows(struct trace_events *writer, const struct event *event,
                         const struct track_lane *lane, const struct arrow_ends *ends)
{
    uint64_t time = event->time + (event_last_ns(event) - event->time > 1);
    for (uint64_t i = 0; i < ends->count; i++) {
        char *at = begin_entry(writer);
        at = event_starts_on_gpu(event->type) ? json_put_literal(at, "\"ph\":\"f\",\"bp\":\"e\"")
                                              : json_put_literal(at, "\"ph\":\"s\"");
        at = put_address(put_time(writer, at, time), lane);
        at = json_put_literal(at, ",\"name\":\"launch\",\"cat\":\"launch\",\"id\":");
        writer->output.at =
            json_put_literal(json_put_count(at, writer->first_arrow + ends->first + i), "}");
    }
}

static void write_value(struct trace_events *writer, const struct track_series *series,
                        uint64_t time, double value)
{
    char *at = put_time(writer, json_put_literal(begin_entry(writer), "\"ph\":\"C\""), time);
    at = json_put_count(json_put_literal(at, ",\"pid\":"), series->group->id);
    at = json_text_put(json_put_literal(at, ",\"name\":"), series->name);
    at = json_put_real(json_put_literal(at, ",\"args\":{\"value\":"), value);
    writer->output.at = json_put_literal(at, "}}");
}

static void write_sums(struct trace_events *writer)
{
    for (unsigned i = 0; i < writer->sums->len; i++) {
        struct track_series *series = writer->sums->pdata[i];
        write_value(writer, series, series->time, series->sum);
        series->has_sum = false;
    }
    g_ptr_array_set_size(writer->sums, 0);
}

/* A kernel's counter has a row for each part of the GPU. A track shows one value, their sum. */
static void take_counter(struct trace_events *writer, const struct event *event)
{
    struct track_series *series = tracks_series(&writer->tracks, event);
    writer->totals.counter_values++;
    if (series->has_sum && series->time == event->time &&
        series->dispatch_id == event->dispatch_id) {
        series->sum += event->value;
        return;
    }
    if (series->has_sum)
        write_sums(writer);
    if (event->dispatch_id == EVENT_UNKNOWN) {
        write_value(writer, series, event->time, event->value);
        return;
    }
    series->has_sum = true;
    series->sum = event->value;
    series->time = event->time;
    series->dispatch_id = event->dispatch_id;
    g_ptr_array_add(writer->sums, series);
}

static bool has_lane(const struct event *event)
{
    return event_is_start(event->type) || event_classes[event->type].layout == LAYOUT_instant;
}

static bool has_series(const struct event *event)
{
    return event->type == EVENT_rocm_metric_counter ||
           (event_classes[event->type].layout == LAYOUT_allocation_start && event->change_bytes);
}

/* `ends` is NULL if the event has no arrow. */
static void write_event(struct trace_events *writer, const struct event *event,
                        const struct arrow_ends *ends)
{
    if (writer->sums->len && ((struct track_series *)writer->sums->pdata[0])->time < event->time)
        write_sums(writer);
    if (event->type == EVENT_rocm_metric_counter)
        take_counter(writer, event);
    if (!has_lane(event))
        return;
    const struct track_lane *lane = tracks_lane(&writer->tracks, event);
    write_slice(writer, event, lane, ends ? ends->kernel : NULL);
    if (ends)
        write_arrows(writer, event, lane, ends);
    if (has_series(event))
        write_value(writer, tracks_series(&writer->tracks, event), event->time,
                    (double)event->total_bytes);
}

static void write_label(struct trace_events *writer, const char *kind, const char *address,
                        const char *name, uint64_t order)
{
    char *at = begin_entry(writer);
    at += sprintf(at, "\"ph\":\"M\"%s,\"name\":\"%s_name\",\"args\":{\"name\":", address, kind);
    writer->output.at = json_put_literal(json_text_put(at, name), "}}");
    at = begin_entry(writer);
    at += sprintf(
        at, "\"ph\":\"M\"%s,\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":", address, kind);
    writer->output.at = json_put_literal(json_put_count(at, order), "}}");
}

static void write_labels(struct trace_events *writer)
{
    const GPtrArray *groups = writer->tracks.group_list;
    for (unsigned i = 0; i < groups->len; i++) {
        const struct track_group *group = groups->pdata[i];
        g_autofree char *address = g_strdup_printf(",\"pid\":%u", group->id);
        write_label(writer, "process", address, group->name, writer->ids.groups++);
    }
    const GPtrArray *lanes = writer->tracks.lanes;
    for (unsigned i = 0; i < lanes->len; i++) {
        const struct track_lane *lane = lanes->pdata[i];
        write_label(writer, "thread", lane->address, lane->name, i);
    }
}

/* The first pass finds what an event's entry needs to know of later events. */
static int scan_event(struct trace_events *writer, const struct event *event, struct error *error)
{
    if (has_lane(event))
        tracks_lane(&writer->tracks, event);
    if (has_series(event))
        tracks_series(&writer->tracks, event);
    if (event_classes[event->type].channel == CHANNEL_info &&
        event->type != EVENT_rocm_info_kernel_symbol)
        info_index_add(writer->tracks.infos, event);
    return arrows_add(writer->arrows, event, error);
}

static int take_event(void *context, const struct event *event, struct error *error)
{
    struct trace_events *writer = context;
    struct event moved;
    if (writer->plan) {
        moved = clock_plan_event(writer->plan, event);
        event = &moved;
    }
    if (!writer->is_writing)
        return scan_event(writer, event, error);
    bool has_arrows = writer->position++ == writer->next_ends.position;
    write_event(writer, event, has_arrows ? &writer->next_ends : NULL);
    if (has_arrows && arrows_next(writer->arrows, &writer->next_ends, error) < 0)
        return -1;
    return export_output_check(&writer->output, error);
}

/* The first row of all the nodes that share the common clock. */
static uint64_t common_zero_ns(const struct trace_events *writer)
{
    const struct export_options *options = &writer->options;
    uint64_t zero_ns = 0;
    for (unsigned i = 0; i < writer->driver->inputs->nodes->len; i++) {
        uint64_t first_ns = clock_plan_time(&options->plans[i], options->clocks[i].extent.first_ns);
        if (options->plans[i].is_synced && (!zero_ns || time_since(first_ns, zero_ns) < 0))
            zero_ns = first_ns;
    }
    return zero_ns;
}

static int begin_node(void *context, const struct node_view *view, struct error *error)
{
    struct trace_events *writer = context;
    const struct read_settings *settings = &writer->driver->settings;
    writer->is_writing = view->pass > 0;
    writer->position = 0;
    if (writer->is_writing) {
        progress_begin(settings->progress, "writing", read_stats_total_events(view->stats));
        write_labels(writer);
        return arrows_next(writer->arrows, &writer->next_ends, error);
    }
    const struct clock_plan *plans = writer->options.plans;
    writer->plan = plans && plans[view->index].is_synced ? &plans[view->index] : NULL;
    uint64_t zero_ns = writer->plan ? common_zero_ns(writer) : reader_extent(view->reader).first_ns;
    const struct clock_plan *plan = writer->plan ? writer->plan : &view->clock;
    const struct anchor *anchor = &plan->anchor;
    writer->totals =
        (struct export_totals){view->node, zero_ns,
                               wall_time_label((int64_t)(zero_ns + (uint64_t)plan->shift.ns +
                                                         (uint64_t)anchor->offset_ns)),
                               .date_basis = anchor_wordings[anchor->basis].key};
    writer->arrows = arrows_create(settings, writer->options.names_kernels);
    struct track_options options = {writer->driver->inputs, view->node, !writer->plan,
                                    writer->options.groups_by_process};
    tracks_init(&writer->tracks, &options);
    return 0;
}

static int end_node(void *context, const struct node_view *view G_GNUC_UNUSED, struct error *error)
{
    struct trace_events *writer = context;
    if (!writer->is_writing) {
        tracks_assign_ids(&writer->tracks, &writer->ids);
        return arrows_seal(writer->arrows, &writer->totals.arrows, error) < 0 ? -1 : ANALYSIS_AGAIN;
    }
    write_sums(writer);
    writer->first_arrow += writer->totals.arrows.drawn;
    g_array_append_val(writer->nodes, writer->totals);
    tracks_clear(&writer->tracks);
    g_clear_pointer(&writer->arrows, arrows_destroy);
    return export_output_check(&writer->output, error);
}

static int finish(void *context, struct error *error)
{
    struct trace_events *writer = context;
    writer->output.at = json_put_literal(
        writer->output.at,
        "\n],\"otherData\":{\"writer\":\"rocm-lttng " ROCM_LTTNG_VERSION "\",\"clocks\":[");
    writer->has_entries = false;
    for (unsigned i = 0; i < writer->nodes->len; i++) {
        const struct export_totals *totals = &g_array_index(writer->nodes, struct export_totals, i);
        char *at =
            json_text_put(json_put_literal(begin_entry(writer), "\"node\":"), totals->node->name);
        at = json_put_count(json_put_literal(at, ",\"zero_ns\":\""), totals->zero_ns);
        at = json_text_put(json_put_literal(at, "\",\"date\":"), totals->date.text);
        at = json_text_put(json_put_literal(at, ",\"date_basis\":"), totals->date_basis);
        writer->output.at = json_put_literal(at, "}");
    }
    writer->output.at = json_put_literal(writer->output.at, "\n]}}\n");
    return export_output_finish(&writer->output, error);
}

struct trace_events *trace_events_open(const struct export_options *options,
                                       const struct driver *driver)
{
    struct trace_events *writer = g_new0(struct trace_events, 1);
    writer->options = *options;
    writer->driver = driver;
    writer->nodes = g_array_new(FALSE, FALSE, sizeof(struct export_totals));
    writer->sums = g_ptr_array_new();
    writer->first_arrow = 1;
    export_output_init(&writer->output, options->stream, options->title, options->compresses);
    writer->output.at =
        json_put_literal(writer->output.at, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    return writer;
}

void trace_events_close(struct trace_events *writer)
{
    if (!writer)
        return;
    tracks_clear(&writer->tracks);
    g_clear_pointer(&writer->arrows, arrows_destroy);
    g_clear_pointer(&writer->ids.taken, g_hash_table_destroy);
    export_output_clear(&writer->output);
    g_array_unref(writer->nodes);
    g_ptr_array_unref(writer->sums);
    g_free(writer);
}

static int take_hidden_call(void *context, const struct event *event, struct error *error)
{
    struct trace_events *writer = context;
    bool is_hidden = event_classes[event->type].channel != CHANNEL_info;
    return is_hidden && writer->arrows ? arrows_add_hidden(writer->arrows, event, error) : 0;
}

unsigned trace_events_analyses(struct trace_events *writer, struct analysis analyses[static 2])
{
    analyses[0] = (struct analysis){
        .channels = CHANNELS_ALL,
        .needs_args = true,
        .needs_clock = true,
        .skips_ends = true,
        .context = writer,
        .begin_node = begin_node,
        .event = take_event,
        .end_node = end_node,
        .finish = finish,
    };
    analyses[1] = (struct analysis){
        .is_unfiltered = true, .skips_ends = true, .context = writer, .event = take_hidden_call};
    const struct filter *filter = &writer->driver->filter;
    for (enum channel channel = CHANNEL_hsa_core; channel <= CHANNEL_hsa_finalize_ext; channel++)
        analyses[1].channels |= (uint32_t)!filter_keeps_channel(filter, channel) << channel;
    analyses[1].required_channels = analyses[1].channels;
    bool draws_arrows = filter_keeps_channel(filter, CHANNEL_hip_runtime) &&
                        (filter_keeps_channel(filter, CHANNEL_kernel_dispatch) ||
                         filter_keeps_channel(filter, CHANNEL_memory_copy));
    return analyses[1].channels && draws_arrows ? 2 : 1;
}

void trace_events_warn(const struct trace_events *writer)
{
    uint64_t too_early = 0;
    for (unsigned i = 0; i < writer->nodes->len; i++)
        too_early += g_array_index(writer->nodes, struct export_totals, i).arrows.too_early;
    if (too_early)
        print_warning("kernels and copies that start no later than their launch have no arrow: %s",
                      label_count(too_early).text);
    if (writer->nodes->len > 1 && !writer->options.plans)
        print_warning("the %s nodes share no clock: each starts at 0, so compare no times between "
                      "them; --sync lines them up by their collectives",
                      label_count(writer->nodes->len).text);
    if (writer->output.size > BROWSER_BYTES_MAX)
        print_warning("%s of JSON is more than a browser is likely to open; export a few steps, as "
                      "with --steps 3-5, or add --no-args",
                      label_bytes(writer->output.size).text);
}

void trace_events_report(const struct trace_events *writer, struct result *result)
{
    static const struct result_column columns[] = {
        {"node", "Node", COLUMN_TEXT},          {"slices", "Slices", COLUMN_COUNT},
        {"instants", "Instants", COLUMN_COUNT}, {"counter_values", "Counter values", COLUMN_COUNT},
        {"arrows", "Arrows", COLUMN_COUNT},     {"started_before_launch", NULL, COLUMN_COUNT},
        {"zero_ns", "Time 0 (ns)", COLUMN_ID},  {"date", NULL, COLUMN_TEXT},
        {"date_basis", NULL, COLUMN_TEXT},      {"diagnoses", "Diagnoses", COLUMN_COUNT},
    };
    RESULT_SECTION(result, "nodes", columns);
    for (unsigned i = 0; i < writer->nodes->len; i++) {
        const struct export_totals *totals = &g_array_index(writer->nodes, struct export_totals, i);
        RESULT_ROW(result, totals->node->name, totals->slices, totals->instants,
                   totals->counter_values, totals->arrows.drawn, totals->arrows.too_early,
                   totals->zero_ns, totals->date.text, totals->date_basis, totals->diagnoses);
    }
    result_end(result);
}
