#include "replay/plugin/node_messages.h"

#include <inttypes.h>
#include <string.h>

#include "replay/base/hash.h"
#include "replay/plugin/plugin_log.h"
#include "replay/plugin/trace_classes.h"

enum {
    /* Viewers seek by packets, and sink.ctf.fs keeps each stream's open one in memory. */
    PACKET_EVENTS = 4096
};

/* What a stream belongs to. It has no padding, so it is hashed and compared as bytes. */
struct stream_key {
    enum channel channel;
    enum stream_kind {
        NOBODY,
        THREAD,
        QUEUE,
        STREAM,
    } kind;
    int32_t pid, agent;
    int64_t id;
};

struct output_stream {
    struct stream_key key;
    bt_stream *stream; /* Owned. */
    bt_packet *packet; /* Owned; NULL between packets. */
    unsigned events;   /* In the packet. */
    bool has_begun;
};

struct node_messages {
    bt_self_message_iterator *iterator;
    const struct loaded_node *node;
    struct trace_classes classes;
    GPtrArray *streams; /* Owns them. They are in the order of their first events. */
    GHashTable *by_key; /* Owned. */
    struct output_stream *latest[CHANNEL_COUNT];

    const struct event *event; /* The next; NULL once only the ends of the streams are left. */
    uint64_t time_ns;          /* The time of that event, or else of the last one. */
    unsigned ended;            /* How many of the streams have had their last message. */
};

static guint stream_key_hash(const void *key)
{
    return (guint)(hash_bytes(0, key, sizeof(struct stream_key)) >> 32);
}

static gboolean stream_key_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct stream_key)) == 0;
}

static void stream_free(void *object)
{
    struct output_stream *stream = object;
    bt_packet_put_ref(stream->packet);
    bt_stream_put_ref(stream->stream);
    g_free(stream);
}

struct node_messages *node_messages_open(bt_self_message_iterator *iterator,
                                         const struct loaded_node *node)
{
    struct node_messages *messages = g_new0(struct node_messages, 1);
    messages->iterator = iterator;
    messages->node = node;
    messages->streams = g_ptr_array_new_with_free_func(stream_free);
    messages->by_key = g_hash_table_new(stream_key_hash, stream_key_equal);
    trace_classes_init(&messages->classes, bt_self_message_iterator_borrow_component(iterator),
                       node);
    return messages;
}

void node_messages_close(struct node_messages *messages)
{
    g_hash_table_destroy(messages->by_key);
    g_ptr_array_unref(messages->streams);
    trace_classes_clear(&messages->classes);
    g_free(messages);
}

/* This uses only fields that a start and its end share, so that both go to one stream. */
static struct stream_key stream_key_of(const struct event *event)
{
    enum channel channel = event_classes[event->type].channel;
    if (channel == CHANNEL_info)
        return (struct stream_key){.channel = channel};
    if (channel == CHANNEL_kernel_dispatch || channel == CHANNEL_memory_copy) {
        bool has_stream = event->stream_id != EVENT_UNKNOWN;
        if (event->queue_id != EVENT_UNKNOWN && (channel == CHANNEL_kernel_dispatch || !has_stream))
            return (struct stream_key){channel, QUEUE, event->pid, event->agent, event->queue_id};
        if (has_stream)
            return (struct stream_key){channel, STREAM, event->pid, 0, event->stream_id};
    }
    return (struct stream_key){channel, event->tid == EVENT_UNKNOWN ? NOBODY : THREAD, event->pid,
                               0, event->tid};
}

static struct output_stream *add_stream(struct node_messages *messages,
                                        const struct stream_key *key)
{
    static const char *const kinds[] = {
        [THREAD] = "thread", [QUEUE] = "queue", [STREAM] = "stream"};
    const char *channel = channel_names[key->channel];
    g_autofree char *name =
        key->kind == NOBODY ? g_strdup(channel)
                            : g_strdup_printf("%s/%s_%" PRId64, channel, kinds[key->kind], key->id);
    struct output_stream *stream = g_new0(struct output_stream, 1);
    stream->key = *key;
    stream->stream = bt_stream_create(messages->classes.stream, messages->classes.trace);
    MUST(stream->stream && !bt_stream_set_name(stream->stream, name));
    g_ptr_array_add(messages->streams, stream);
    g_hash_table_insert(messages->by_key, &stream->key, stream);
    return stream;
}

static struct output_stream *stream_of(struct node_messages *messages, const struct event *event)
{
    struct stream_key key = stream_key_of(event);
    struct output_stream **latest = &messages->latest[key.channel];
    if (!*latest || !stream_key_equal(&(*latest)->key, &key))
        *latest = g_hash_table_lookup(messages->by_key, &key);
    if (!*latest)
        *latest = add_stream(messages, &key);
    return *latest;
}

static int advance(struct node_messages *messages, struct error *error)
{
    int status = reader_next(messages->node->reader, &messages->event, error);
    if (status > 0)
        messages->time_ns = messages->event->time;
    else
        messages->event = NULL;
    return status;
}

int node_messages_start(struct node_messages *messages, struct error *error)
{
    for (unsigned i = 0; i < messages->streams->len; i++) {
        struct output_stream *stream = messages->streams->pdata[i];
        g_clear_pointer(&stream->packet, bt_packet_put_ref);
        stream->has_begun = false;
    }
    messages->ended = 0;
    reader_rewind(messages->node->reader);
    return advance(messages, error);
}

int64_t node_messages_time_ns(const struct node_messages *messages)
{
    return loaded_unix_ns(messages->node, messages->time_ns);
}

static uint64_t clock_value(const struct node_messages *messages)
{
    return messages->time_ns + (uint64_t)messages->node->clock.shift.ns;
}

static bt_message *end_packet(const struct node_messages *messages, struct output_stream *stream)
{
    bt_message *message = bt_message_packet_end_create_with_default_clock_snapshot(
        messages->iterator, stream->packet, clock_value(messages));
    g_clear_pointer(&stream->packet, bt_packet_put_ref);
    return message;
}

/* The next message that the stream needs before an event: its beginning, or a packet's edge. */
static bt_message *prepare_stream(const struct node_messages *messages,
                                  struct output_stream *stream)
{
    if (!stream->has_begun) {
        stream->has_begun = true;
        return bt_message_stream_beginning_create(messages->iterator, stream->stream);
    }
    if (stream->packet)
        return end_packet(messages, stream);
    stream->events = 0;
    stream->packet = bt_packet_create(stream->stream);
    MUST(stream->packet);
    return bt_message_packet_beginning_create_with_default_clock_snapshot(
        messages->iterator, stream->packet, clock_value(messages));
}

static bt_message *end_next_stream(struct node_messages *messages)
{
    struct output_stream *stream = messages->streams->pdata[messages->ended];
    if (stream->packet)
        return end_packet(messages, stream);
    messages->ended++;
    return bt_message_stream_end_create(messages->iterator, stream->stream);
}

int node_messages_take(struct node_messages *messages, const bt_message **message,
                       struct error *error)
{
    const struct event *event = messages->event;
    struct output_stream *stream = event ? stream_of(messages, event) : NULL;
    if (G_UNLIKELY(!stream || !stream->packet || stream->events == PACKET_EVENTS)) {
        *message = stream ? prepare_stream(messages, stream) : end_next_stream(messages);
        MUST(*message);
        return messages->ended < messages->streams->len;
    }
    bt_message *made = bt_message_event_create_with_packet_and_default_clock_snapshot(
        messages->iterator, messages->classes.events[event->type], stream->packet,
        clock_value(messages));
    MUST(made);
    message_set_fields(made, event);
    stream->events++;
    *message = made;
    return advance(messages, error) < 0 ? -1 : 1;
}
