#include "replay/sched/kernel_trace.h"

#include "replay/ctf/ctf_graph.h"

enum {
    RECENT_CLASSES = 1024
};

/* One CPU's part of a channel. */
struct stream {
    bt_message_iterator *iterator;
    bt_message_array_const messages; /* We hold those from `at` on. */
    uint64_t at, count;
    uint32_t cpu;
    bool has_begun;

    /* What comes next: the message at `at` if there is a class, else a blind time. */
    const struct kernel_class *class;
    uint64_t time, until_ns;
    bool is_loss;
};

struct reading {
    kernel_function *function;
    void *context;
    struct kernel_scope scope;
    GHashTable *classes; /* bt_event_class to owned `struct kernel_class`. */
    struct {
        const bt_event_class *source;
        const struct kernel_class *class;
    } recent[RECENT_CLASSES];
};

static const struct kernel_class *class_of(struct reading *reading, const bt_event_class *source)
{
    size_t slot = (uintptr_t)source / 64 % RECENT_CLASSES;
    if (G_LIKELY(reading->recent[slot].source == source))
        return reading->recent[slot].class;
    struct kernel_class *class = g_hash_table_lookup(reading->classes, source);
    if (!class) {
        class = kernel_class_create(source);
        g_hash_table_insert(reading->classes, (void *)source, class);
        reading->scope.has_switches |= kernel_class_type(class) == KERNEL_switch;
        reading->scope.has_timers |= kernel_class_is_timer(class);
    }
    reading->recent[slot].source = source;
    return reading->recent[slot].class = class;
}

static int begin_stream(struct reading *reading, const bt_stream *stream, struct error *error)
{
    const bt_stream_class *class = bt_stream_borrow_class_const(stream);
    if (!bt_stream_class_packets_have_beginning_default_clock_snapshot(class) ||
        !bt_stream_class_packets_have_end_default_clock_snapshot(class))
        return fail(error, "its packets have no times");
    for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(class); i++)
        class_of(reading, bt_stream_class_borrow_event_class_by_index_const(class, i));
    return 0;
}

static int blind(struct stream *stream, uint64_t until_ns, bool is_loss)
{
    stream->class = NULL;
    stream->until_ns = until_ns;
    stream->is_loss = is_loss;
    return 1;
}

static int begin_first_packet(struct stream *stream, const bt_message *message, struct error *error)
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
    uint64_t begin_ns = bt_clock_snapshot_get_value(
        bt_message_packet_beginning_borrow_default_clock_snapshot_const(message));
    /* A loss can be reported before the first packet. */
    return blind(stream, MAX(begin_ns, stream->until_ns), stream->is_loss);
}

/* It began when the packet before ended, which is the stream's time. */
static int note_loss(struct stream *stream, const bt_clock_snapshot *end)
{
    blind(stream, bt_clock_snapshot_get_value(end), true);
    return stream->has_begun;
}

/* 1 if the message is the stream's next event, 0 if it is of no use, -1 on failure. */
static int examine(struct reading *reading, struct stream *stream, const bt_message *message,
                   struct error *error)
{
    switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT:
        stream->class = class_of(
            reading, bt_event_borrow_class_const(bt_message_event_borrow_event_const(message)));
        stream->time = bt_clock_snapshot_get_value(
            bt_message_event_borrow_default_clock_snapshot_const(message));
        return kernel_class_type(stream->class) != KERNEL_other;
    case BT_MESSAGE_TYPE_STREAM_BEGINNING:
        return begin_stream(reading, bt_message_stream_beginning_borrow_stream_const(message),
                            error);
    case BT_MESSAGE_TYPE_PACKET_BEGINNING:
        return stream->has_begun ? 0 : begin_first_packet(stream, message, error);
    case BT_MESSAGE_TYPE_PACKET_END:
        stream->time = bt_clock_snapshot_get_value(
            bt_message_packet_end_borrow_default_clock_snapshot_const(message));
        return 0;
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
        return note_loss(
            stream, bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message));
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
        return note_loss(
            stream, bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message));
    case BT_MESSAGE_TYPE_STREAM_END:
        return stream->has_begun && blind(stream, UINT64_MAX, false);
    default:
        return 0;
    }
}

/* Finds what comes next. 1, or 0 at the end, or -1. */
static int look_ahead(struct reading *reading, struct stream *stream, struct error *error)
{
    for (;; bt_message_put_ref(stream->messages[stream->at++])) {
        if (stream->at == stream->count) {
            stream->at = stream->count = 0;
            uint64_t count;
            bt_message_iterator_next_status status =
                bt_message_iterator_next(stream->iterator, &stream->messages, &count);
            if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
                return status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END ? 0 : graph_fail(error);
            stream->count = count;
        }
        int status = examine(reading, stream, stream->messages[stream->at], error);
        if (status != 0)
            return status;
    }
}

static void sift_down(struct stream **heap, unsigned count, unsigned at)
{
    struct stream *moving = heap[at];
    for (unsigned child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1]->time < heap[child]->time;
        if (heap[child]->time >= moving->time)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static int deliver(struct reading *reading, struct stream *stream, struct kernel_event *event,
                   struct error *error)
{
    const bt_message *message = stream->messages[stream->at++];
    event->time = MAX(event->time, stream->time);
    event->cpu = stream->cpu;
    if (stream->class) {
        kernel_class_decode(stream->class, bt_message_event_borrow_event_const(message), event);
    } else {
        event->type = KERNEL_blind;
        event->until_ns = stream->until_ns;
        event->is_loss = stream->is_loss;
    }
    int status = reading->function(event, &reading->scope, reading->context, error);
    bt_message_put_ref(message);
    return status;
}

static int merge_streams(struct reading *reading, struct stream *streams, unsigned total,
                         struct error *error)
{
    g_autofree struct stream **heap = g_new(struct stream *, total);
    unsigned count = 0;
    /* Each begins with its blind time, at 0, so they are a heap as they come. */
    for (unsigned i = 0; i < total; i++) {
        int status = look_ahead(reading, &streams[i], error);
        if (status < 0)
            return -1;
        if (status > 0)
            heap[count++] = &streams[i];
    }
    struct kernel_event event = {0};
    while (count > 0) {
        int status = deliver(reading, heap[0], &event, error);
        if (status <= 0 || (status = look_ahead(reading, heap[0], error)) < 0)
            return status;
        if (status == 0)
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
    return 0;
}

static int read_streams(GPtrArray *iterators, void *reading, struct error *error)
{
    g_autofree struct stream *streams = g_new0(struct stream, iterators->len);
    for (unsigned i = 0; i < iterators->len; i++)
        streams[i].iterator = iterators->pdata[i];
    int status = merge_streams(reading, streams, iterators->len, error);
    for (struct stream *stream = streams; stream < streams + iterators->len; stream++) {
        while (stream->at < stream->count)
            bt_message_put_ref(stream->messages[stream->at++]);
    }
    return status;
}

int kernel_trace_read(const struct kernel_trace *trace, kernel_function *function, void *context,
                      struct error *error)
{
    g_autoptr(GHashTable) classes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct reading reading = {function, context, .classes = classes};
    const char *const *folders = (const char *const *)trace->folders->pdata;
    g_autoptr(graph_handle) opened =
        trace->graph ? NULL : graph_open(folders, trace->folders->len, true, error);
    struct graph *graph = trace->graph ? trace->graph : opened;
    if (graph && graph_read(graph, read_streams, &reading, error) == 0)
        return 0;
    return error->is_fatal ? -1 : fail(error, "cannot use the trace %s", trace->clock.path);
}
