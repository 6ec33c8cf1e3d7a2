#include "replay/render/export/trace_events.h"

#include <errno.h>

#include "replay/base/label.h"
#include "replay/clock/plan.h"
#include "replay/render/export/arrows.h"
#include "replay/render/export/event_args.h"
#include "replay/render/export/json_buffer.h"
#include "replay/render/export/tracks.h"

enum {
    /* Small enough to stay in the processor's cache. */
    FLUSH_BYTES = 256 << 10,
    ENTRY_BYTES_MAX = JSON_TEXT_ROOM(EVENT_SIZE_MAX),
};

struct trace_events {
    FILE *stream;
    const char *title;
    struct export_wish wish;
    const struct read_settings *settings;
    struct track_ids ids;
    GArray *tallies; /* Owned. */
    bool has_entries;

    /* Of the node in hand. */
    struct export_tally tally;
    struct info_index *infos; /* Owned. */
    struct tracks *tracks;    /* Owned. */
    GPtrArray *sums;          /* Owned: the series that hold back a sum. */
    uint64_t first_arrow;

    char *at;
    char buffer[FLUSH_BYTES + ENTRY_BYTES_MAX];
    int fault; /* The errno of a write that failed. */
};

static void flush(struct trace_events *writer)
{
    size_t size = (size_t)(writer->at - writer->buffer);
    if (!writer->fault && fwrite(writer->buffer, 1, size, writer->stream) != size)
        writer->fault = errno;
    writer->at = writer->buffer;
}

static int check(const struct trace_events *writer, struct error *error)
{
    if (!writer->fault)
        return 0;
    error->is_fatal = true;
    return fail(error, "cannot write %s: %s", writer->title, g_strerror(writer->fault));
}

/* Starts an element of an array. Store where it ends in `writer->at`. */
static char *begin(struct trace_events *writer)
{
    if (writer->at - writer->buffer >= FLUSH_BYTES)
        flush(writer);
    *writer->at = ',';
    char *at = writer->at + writer->has_entries;
    writer->has_entries = true;
    return pen_literal(at, "\n{");
}

/* Viewers hold times in doubles, which keep nanoseconds only for small numbers. */
static char *put_time(const struct trace_events *writer, char *at, uint64_t time)
{
    return pen_microseconds(pen_literal(at, ",\"ts\":"), time - writer->tally.zero_ns);
}

static char *put_address(char *at, const struct track_lane *lane)
{
    memcpy(at, lane->address, sizeof lane->address);
    return at + lane->address_size;
}

static void write_slice(struct trace_events *writer, const struct event *event,
                        const struct track_lane *lane, const char *kernel)
{
    char *at = begin(writer);
    if (event_is_start(event->type)) {
        at = put_time(writer, pen_literal(at, "\"ph\":\"X\""), event->time);
        at = pen_microseconds(pen_literal(at, ",\"dur\":"), event->duration);
        writer->tally.slices++;
    } else {
        at = put_time(writer, pen_literal(at, "\"ph\":\"i\",\"s\":\"t\""), event->time);
        writer->tally.instants++;
    }
    at = put_address(at, lane);
    at = json_text_put(pen_literal(at, ",\"name\":"), kernel ? kernel : event->name);
    at = stpcpy(pen_literal(at, ",\"cat\":\""), channel_names[event_classes[event->type].channel]);
    at = export_details_put(pen_literal(at, "\",\"args\":{"), event);
    /* The channel does not tell these apart. */
    if (event_classes[event->type].channel == CHANNEL_region ||
        event->type == EVENT_rocm_metric_sample)
        at = json_text_put(pen_literal(at, ",\"category\":"), event->category);
    if (kernel)
        at = json_text_put(pen_literal(at, ",\"call\":"), event->name);
    writer->at = pen_literal(at, "}}");
}

/* A viewer ties an arrow to the slice around its time, and at the very start that may be two. */
static void write_arrows(struct trace_events *writer, const struct event *event,
                         const struct track_lane *lane, const struct arrow_ends *ends)
{
    uint64_t time = event->time + (event_last_ns(event) - event->time > 1);
    for (uint64_t i = 0; i < ends->count; i++) {
        char *at = begin(writer);
        at = event_starts_on_gpu(event->type) ? pen_literal(at, "\"ph\":\"f\",\"bp\":\"e\"")
                                              : pen_literal(at, "\"ph\":\"s\"");
        at = put_address(put_time(writer, at, time), lane);
        at = pen_literal(at, ",\"name\":\"launch\",\"cat\":\"launch\",\"id\":");
        writer->at = pen_literal(pen_count(at, writer->first_arrow + ends->first + i), "}");
    }
}

static void write_value(struct trace_events *writer, const struct track_series *series,
                        uint64_t time, double value)
{
    char *at = put_time(writer, pen_literal(begin(writer), "\"ph\":\"C\""), time);
    at = pen_count(pen_literal(at, ",\"pid\":"), series->group->id);
    at = json_text_put(pen_literal(at, ",\"name\":"), series->name);
    at = pen_real(pen_literal(at, ",\"args\":{\"value\":"), value);
    writer->at = pen_literal(at, "}}");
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

/* A kernel's counter has a row for each part of the GPU, and a track one value at a time. */
static void take_counter(struct trace_events *writer, const struct event *event)
{
    struct track_series *series = tracks_series(writer->tracks, event);
    writer->tally.counter_values++;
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

/* `ends` is NULL if the event has none. */
static void take(struct trace_events *writer, const struct event *event,
                 const struct arrow_ends *ends)
{
    if (writer->sums->len && ((struct track_series *)writer->sums->pdata[0])->time < event->time)
        write_sums(writer);
    if (event->type == EVENT_rocm_metric_counter)
        take_counter(writer, event);
    if (!has_lane(event))
        return;
    const struct track_lane *lane = tracks_lane(writer->tracks, event);
    write_slice(writer, event, lane, ends ? ends->kernel : NULL);
    if (ends)
        write_arrows(writer, event, lane, ends);
    if (has_series(event))
        write_value(writer, tracks_series(writer->tracks, event), event->time,
                    (double)event->total_bytes);
}

static void write_label(struct trace_events *writer, const char *kind, const char *address,
                        const char *name, uint64_t order)
{
    char *at = begin(writer);
    at += sprintf(at, "\"ph\":\"M\"%s,\"name\":\"%s_name\",\"args\":{\"name\":", address, kind);
    writer->at = pen_literal(json_text_put(at, name), "}}");
    at = begin(writer);
    at += sprintf(
        at, "\"ph\":\"M\"%s,\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":", address, kind);
    writer->at = pen_literal(pen_count(at, order), "}}");
}

static void write_labels(struct trace_events *writer)
{
    const GPtrArray *groups = tracks_groups(writer->tracks);
    for (unsigned i = 0; i < groups->len; i++) {
        const struct track_group *group = groups->pdata[i];
        g_autofree char *address = g_strdup_printf(",\"pid\":%u", group->id);
        write_label(writer, "process", address, group->name, writer->ids.groups++);
    }
    const GPtrArray *lanes = tracks_lanes(writer->tracks);
    for (unsigned i = 0; i < lanes->len; i++) {
        const struct track_lane *lane = lanes->pdata[i];
        write_label(writer, "thread", lane->address, lane->name, i);
    }
}

/* A first pass, for what an event's entry needs to know of later ones. */
static int prescan(struct trace_events *writer, struct reader *reader, struct arrows *arrows,
                   struct error *error)
{
    const struct event *event;
    int status;
    while ((status = reader_next(reader, &event, error)) > 0) {
        if (arrows_add(arrows, event, error) < 0)
            return -1;
        if (has_lane(event))
            tracks_lane(writer->tracks, event);
        if (has_series(event))
            tracks_series(writer->tracks, event);
        if (event_classes[event->type].channel == CHANNEL_info &&
            event->type != EVENT_rocm_info_kernel_symbol)
            info_index_add(writer->infos, event);
    }
    reader_rewind(reader);
    tracks_settle(writer->tracks, &writer->ids);
    return status < 0 ? -1 : arrows_seal(arrows, &writer->tally.arrows, error);
}

static int write_events(struct trace_events *writer, struct reader *reader, struct arrows *arrows,
                        struct error *error)
{
    struct arrow_ends ends;
    if (prescan(writer, reader, arrows, error) < 0 || arrows_next(arrows, &ends, error) < 0)
        return -1;
    write_labels(writer);
    progress_begin(writer->settings->progress, "writing",
                   read_stats_total_events(reader_stats(reader)));
    const struct event *event;
    int status = 0;
    for (uint64_t position = 0; !writer->fault && (status = reader_next(reader, &event, error)) > 0;
         position++) {
        bool is_linked = position == ends.position;
        take(writer, event, is_linked ? &ends : NULL);
        if (is_linked && arrows_next(arrows, &ends, error) < 0)
            return -1;
    }
    if (status < 0)
        return -1;
    write_sums(writer);
    return check(writer, error);
}

int trace_events_add(struct trace_events *writer, struct reader *reader, struct error *error)
{
    const struct node *node = reader_node(reader);
    struct clock_plan plan = {0};
    if (clock_plan_settle(&plan, &(struct clock_wish){0}, reader, error) < 0)
        return -1;
    writer->tally = (struct export_tally){
        .node = node, .zero_ns = reader_extent(reader).first_ns, .anchor = plan.anchor};
    struct arrows *arrows = arrows_create(writer->settings, writer->wish.names_kernels);
    writer->infos = info_index_create();
    writer->tracks = tracks_create(
        &(struct track_setting){writer->infos, writer->wish.has_many_nodes ? node->name : NULL,
                                node->runs->len > 1, writer->wish.groups_by_process});
    int status = write_events(writer, reader, arrows, error);
    writer->first_arrow += writer->tally.arrows.drawn;
    g_array_append_val(writer->tallies, writer->tally);
    g_ptr_array_set_size(writer->sums, 0);
    g_clear_pointer(&writer->tracks, tracks_destroy);
    g_clear_pointer(&writer->infos, info_index_destroy);
    arrows_destroy(arrows);
    return status;
}

struct trace_events *trace_events_open(FILE *stream, const char *title,
                                       const struct export_wish *wish,
                                       const struct read_settings *settings)
{
    struct trace_events *writer = g_new0(struct trace_events, 1);
    writer->stream = stream;
    writer->title = title;
    writer->wish = *wish;
    writer->settings = settings;
    writer->tallies = g_array_new(FALSE, FALSE, sizeof(struct export_tally));
    writer->sums = g_ptr_array_new();
    writer->first_arrow = 1;
    writer->at = pen_literal(writer->buffer, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    return writer;
}

void trace_events_close(struct trace_events *writer)
{
    if (!writer)
        return;
    g_clear_pointer(&writer->ids.taken, g_hash_table_destroy);
    g_array_unref(writer->tallies);
    g_ptr_array_unref(writer->sums);
    g_free(writer);
}

int trace_events_finish(struct trace_events *writer, struct error *error)
{
    writer->at =
        pen_literal(writer->at, "\n],\"otherData\":{\"writer\":\"rocm-lttng " ROCM_LTTNG_VERSION
                                "\",\"clocks\":[");
    writer->has_entries = false;
    for (unsigned i = 0; i < writer->tallies->len; i++) {
        const struct export_tally *tally = &g_array_index(writer->tallies, struct export_tally, i);
        struct label date = wall_time_label((int64_t)tally->zero_ns + tally->anchor.offset_ns);
        char *at = json_text_put(pen_literal(begin(writer), "\"node\":"), tally->node->name);
        at = pen_count(pen_literal(at, ",\"zero_ns\":\""), tally->zero_ns);
        at = json_text_put(pen_literal(at, "\",\"date\":"), date.text);
        at = json_text_put(pen_literal(at, ",\"date_basis\":"),
                           anchor_wordings[tally->anchor.basis].key);
        writer->at = pen_literal(at, "}");
    }
    writer->at = pen_literal(writer->at, "\n]}}\n");
    flush(writer);
    return check(writer, error);
}

const GArray *trace_events_tallies(const struct trace_events *writer)
{
    return writer->tallies;
}
