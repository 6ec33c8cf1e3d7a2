#include "replay/sched/kernel_trace.h"

#include "replay/base/heap.h"
#include "replay/clock/machine.h"
#include "replay/ctf/message_cursor.h"
#include "replay/sched/event_decoder.h"

/* One CPU's part of a channel. */
struct cpu_stream {
    struct message_cursor cursor;
    const bt_message *message; /* The cursor's current one. */
    uint32_t cpu;
    unsigned part;
    bool has_begun;

    /* The next item is the event in `message` if there is a decoder, and otherwise a gap. */
    struct event_decoder *decoder;
    uint64_t time, until;
    bool is_loss;
};

static bool is_earlier(struct cpu_stream *const *a, struct cpu_stream *const *b)
{
    return (*a)->time < (*b)->time;
}

HEAP_DEFINE(stream_heap, struct cpu_stream *, is_earlier)

struct trace_merge {
    int64_t shift_ns;
    kernel_event_function *function;
    void *context;
    GHashTable *decoders; /* By event class. It owns them. */
    GArray *missing;      /* Of `struct window`, in raw times. The last begins first. */
    uint32_t cpu_count;
    bool has_switches;
    struct kernel_event event;
};

static int begin_stream(struct trace_merge *merge, const bt_stream *stream, struct error *error)
{
    const bt_stream_class *class = bt_stream_borrow_class_const(stream);
    if (!bt_stream_class_packets_have_beginning_default_clock_snapshot(class) ||
        !bt_stream_class_packets_have_end_default_clock_snapshot(class))
        return fail(error, "its packets have no times");
    for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(class); i++) {
        const bt_event_class *events = bt_stream_class_borrow_event_class_by_index_const(class, i);
        if (g_hash_table_contains(merge->decoders, events))
            continue;
        struct event_decoder *decoder =
            event_decoder_create(bt_stream_borrow_trace_const(stream), events);
        g_hash_table_insert(merge->decoders, (void *)events, decoder);
        merge->has_switches |= decoder->type == KERNEL_switch || decoder->type == KERNEL_collected;
        merge->event.has_timers |= decoder->is_timer;
    }
    return 0;
}

/* The gap begins at the stream's time, which is the end of the packet before. */
static int set_gap(struct cpu_stream *stream, uint64_t until, bool is_loss)
{
    stream->decoder = NULL;
    stream->until = until;
    stream->is_loss = is_loss;
    return stream->has_begun;
}

static int begin_first_packet(struct cpu_stream *stream, const bt_message *message,
                              struct error *error)
{
    const bt_field *context = bt_packet_borrow_context_field_const(
        bt_message_packet_beginning_borrow_packet_const(message));
    const bt_field *cpu =
        context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id") : NULL;
    if (!cpu || bt_field_get_class_type(cpu) != BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER ||
        bt_field_integer_unsigned_get_value(cpu) >= KERNEL_CPUS_MAX)
        return fail(error, "its packets do not say which CPU they are from");
    stream->cpu = (uint32_t)bt_field_integer_unsigned_get_value(cpu);
    stream->has_begun = true;
    uint64_t begin = bt_clock_snapshot_get_value(
        bt_message_packet_beginning_borrow_default_clock_snapshot_const(message));
    /* A loss can be reported before the first packet. */
    return set_gap(stream, MAX(begin, stream->until), stream->is_loss);
}

/* Returns 1 if the message is the stream's next item, 0 if it is of no use, or -1. */
static int examine(struct trace_merge *merge, struct cpu_stream *stream, const bt_message *message,
                   struct error *error)
{
    const bt_clock_snapshot *end;
    switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT:
        stream->decoder = g_hash_table_lookup(
            merge->decoders,
            bt_event_borrow_class_const(bt_message_event_borrow_event_const(message)));
        stream->time = bt_clock_snapshot_get_value(
            bt_message_event_borrow_default_clock_snapshot_const(message));
        return stream->decoder && stream->decoder->type != KERNEL_other;
    case BT_MESSAGE_TYPE_STREAM_BEGINNING:
        return begin_stream(merge, bt_message_stream_beginning_borrow_stream_const(message), error);
    case BT_MESSAGE_TYPE_PACKET_BEGINNING:
        return stream->has_begun ? 0 : begin_first_packet(stream, message, error);
    case BT_MESSAGE_TYPE_PACKET_END:
        stream->time = bt_clock_snapshot_get_value(
            bt_message_packet_end_borrow_default_clock_snapshot_const(message));
        return 0;
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
        end = bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message);
        return set_gap(stream, bt_clock_snapshot_get_value(end), true);
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
        end = bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message);
        return set_gap(stream, bt_clock_snapshot_get_value(end), true);
    case BT_MESSAGE_TYPE_STREAM_END:
        return set_gap(stream, UINT64_MAX, false);
    default:
        return 0;
    }
}

/* Finds the stream's next item. Returns 1, 0 at its end, or -1. */
static int look_ahead(struct trace_merge *merge, struct cpu_stream *stream, struct error *error)
{
    int status;
    while ((status = message_cursor_peek(&stream->cursor, &stream->message, error)) > 0 &&
           (status = examine(merge, stream, stream->message, error)) == 0)
        message_cursor_advance(&stream->cursor);
    return status;
}

static uint64_t shifted(const struct trace_merge *merge, uint64_t raw)
{
    int64_t ns;
    if (raw > INT64_MAX || __builtin_sub_overflow((int64_t)raw, merge->shift_ns, &ns))
        return UINT64_MAX;
    return (uint64_t)MAX(ns, 1);
}

/* Gives every CPU a gap for each missing range that begins by the time `raw`. */
static int deliver_missing(struct trace_merge *merge, uint64_t raw, struct error *error)
{
    int status = 1;
    for (GArray *missing = merge->missing; missing->len > 0; missing->len--) {
        struct window range = g_array_index(missing, struct window, missing->len - 1);
        struct kernel_event gap = {
            KERNEL_gap, .time_ns = MAX(merge->event.time_ns, shifted(merge, range.first_ns)),
            .is_loss = true, .until_ns = shifted(merge, range.last_ns)};
        if (range.first_ns >= raw)
            break;
        for (; status > 0 && gap.cpu < merge->cpu_count; gap.cpu++)
            status = merge->function(&gap, merge->context, error);
    }
    return status;
}

static int deliver(struct trace_merge *merge, struct cpu_stream *stream, struct error *error)
{
    if (G_UNLIKELY(!merge->has_switches)) {
        error_hint(error, "rocm-lttng record --kernel enables all that is needed");
        return fail(error, "it was recorded without the event sched_switch");
    }
    int status = deliver_missing(merge, stream->time, error);
    if (status <= 0)
        return status;
    struct kernel_event *event = &merge->event;
    event->time_ns = MAX(event->time_ns, shifted(merge, stream->time));
    event->cpu = stream->cpu;
    event->part = stream->part;
    merge->cpu_count = MAX(merge->cpu_count, stream->cpu + 1);
    if (stream->decoder) {
        event_decoder_decode(stream->decoder, bt_message_event_borrow_event_const(stream->message),
                             event);
    } else {
        event->type = KERNEL_gap;
        event->until_ns = shifted(merge, stream->until);
        event->is_loss = stream->is_loss;
    }
    status = merge->function(event, merge->context, error);
    message_cursor_advance(&stream->cursor);
    return status;
}

static int merge_streams(GPtrArray *iterators, void *merge, struct error *error)
{
    g_autofree struct cpu_stream *streams = g_new0(struct cpu_stream, iterators->len);
    struct stream_heap heap = {0};
    int status = 0;
    for (unsigned i = 0; status >= 0 && i < iterators->len; i++) {
        struct cpu_stream *stream = &streams[i];
        stream->cursor.iterator = iterators->pdata[i];
        /* Each of our own traces is one stream. */
        stream->part = i + 1;
        if ((status = look_ahead(merge, stream, error)) > 0)
            stream_heap_push(&heap, &stream);
    }
    while (status >= 0 && heap.count > 0 && (status = deliver(merge, heap.items[0], error)) > 0) {
        if ((status = look_ahead(merge, heap.items[0], error)) > 0)
            stream_heap_sift_down(&heap);
        else
            stream_heap_pop(&heap);
    }
    g_free(heap.items);
    for (unsigned i = 0; i < iterators->len; i++)
        message_cursor_clear(&streams[i].cursor);
    return MIN(status, 0);
}

static int latest_first(const void *left, const void *right)
{
    const struct window *a = left;
    const struct window *b = right;
    return (a->first_ns < b->first_ns) - (a->first_ns > b->first_ns);
}

/* Each line has the range's two ends, and then a reason. */
static GArray *read_missing_ranges(const GPtrArray *folders)
{
    GArray *missing = g_array_new(FALSE, FALSE, sizeof(struct window));
    for (unsigned i = 0; i < folders->len; i++) {
        g_autofree char *path = g_build_filename(folders->pdata[i], MISSING_RANGES_FILE, NULL);
        g_autofree char *text = machine_read(path);
        for (char *at = text; at; at = strchr(at, '\n'), at += at != NULL) {
            struct window range = {.first_ns = g_ascii_strtoull(at, &at, 10)};
            range.last_ns = g_ascii_strtoull(at, &at, 10);
            if (range.last_ns > range.first_ns)
                g_array_append_val(missing, range);
        }
    }
    g_array_sort(missing, latest_first);
    return missing;
}

int kernel_trace_read(const struct sched_source *source, int64_t shift_ns,
                      kernel_event_function *function, void *context, struct error *error)
{
    g_autoptr(GHashTable) decoders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) missing = read_missing_ranges(source->folders);
    struct trace_merge merge = {shift_ns, function, context, decoders, .missing = missing};
    const char *const *folders = (const char *const *)source->folders->pdata;
    g_autoptr(graph_handle) opened =
        source->graph ? NULL
                      : graph_open(folders, source->folders->len,
                                   !source_kind_is_collected(source->kind), error);
    struct graph *graph = source->graph ? source->graph : opened;
    if (graph && graph_read(graph, merge_streams, &merge, error) == 0)
        return 0;
    return error->is_fatal ? -1 : fail(error, "cannot use the trace %s", source->clock.path);
}

static int take_begin(const struct kernel_event *event, void *kind,
                      struct error *error G_GNUC_UNUSED)
{
    if (event->type == KERNEL_collected && event->collected->type == LINUX_begin)
        *(enum source_kind *)kind = source_kind_parse(event->collected->source);
    return event->type == KERNEL_gap;
}

int kernel_trace_read_collected_kind(struct graph *graph, enum source_kind *kind,
                                     struct error *error)
{
    g_autoptr(GHashTable) decoders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(struct window));
    struct trace_merge merge = {0, take_begin, kind, decoders, missing, .has_switches = true};
    *kind = SOURCE_none;
    return graph_read(graph, merge_streams, &merge, error);
}
