#include "replay/plugin/track.h"

#include <inttypes.h>
#include <string.h>

#include "replay/base/hash.h"
#include "replay/plugin/classes.h"
#include "replay/plugin/plugin_log.h"

enum {
    /* Viewers seek by packets, and sink.ctf.fs keeps each stream's open one in memory. */
    PACKET_EVENTS = 4096
};

/* Whose stream it is. It has no padding. */
struct owner {
    enum channel channel;
    enum owner_kind {
        NOBODY,
        THREAD,
        QUEUE,
        STREAM,
    } kind;
    int32_t pid, agent;
    int64_t id;
};

struct stream {
    struct owner owner;
    bt_stream *stream; /* Owned. */
    bt_packet *packet; /* Owned; NULL between packets. */
    unsigned events;   /* In the packet. */
    bool has_begun;
};

struct track {
    bt_self_message_iterator *iterator;
    const struct loaded *node;
    struct classes classes;
    GPtrArray *streams;   /* Owned, with them: in the order of their first events. */
    GHashTable *by_owner; /* Owned. */
    struct stream *latest[CHANNEL_COUNT];

    const struct event *event; /* The next; NULL once only the ends of the streams are left. */
    uint64_t time_ns;          /* Its time, or then the last event's. */
    unsigned ended;            /* Of the streams. */
};

static guint hash_owner(const void *owner)
{
    return (guint)(hash_bytes(0, owner, sizeof(struct owner)) >> 32);
}

static gboolean is_same_owner(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct owner)) == 0;
}

static void stream_free(void *object)
{
    struct stream *stream = object;
    bt_packet_put_ref(stream->packet);
    bt_stream_put_ref(stream->stream);
    g_free(stream);
}

struct track *track_open(bt_self_message_iterator *iterator, const struct loaded *node)
{
    struct track *track = g_new0(struct track, 1);
    track->iterator = iterator;
    track->node = node;
    track->streams = g_ptr_array_new_with_free_func(stream_free);
    track->by_owner = g_hash_table_new(hash_owner, is_same_owner);
    classes_make(&track->classes, bt_self_message_iterator_borrow_component(iterator), node);
    return track;
}

void track_close(struct track *track)
{
    g_hash_table_destroy(track->by_owner);
    g_ptr_array_unref(track->streams);
    classes_clear(&track->classes);
    g_free(track);
}

/* It uses only fields that a start and its end share. */
static struct owner owner_of(const struct event *event)
{
    enum channel channel = event_classes[event->type].channel;
    if (channel == CHANNEL_info)
        return (struct owner){.channel = channel};
    if (channel == CHANNEL_kernel_dispatch || channel == CHANNEL_memory_copy) {
        bool has_stream = event->stream_id != EVENT_UNKNOWN;
        if (event->queue_id != EVENT_UNKNOWN && (channel == CHANNEL_kernel_dispatch || !has_stream))
            return (struct owner){channel, QUEUE, event->pid, event->agent, event->queue_id};
        if (has_stream)
            return (struct owner){channel, STREAM, event->pid, 0, event->stream_id};
    }
    return (struct owner){channel, event->tid == EVENT_UNKNOWN ? NOBODY : THREAD, event->pid, 0,
                          event->tid};
}

static struct stream *add_stream(struct track *track, const struct owner *owner)
{
    static const char *const kinds[] = {
        [THREAD] = "thread", [QUEUE] = "queue", [STREAM] = "stream"};
    const char *channel = channel_names[owner->channel];
    g_autofree char *name = owner->kind == NOBODY ? g_strdup(channel)
                                                  : g_strdup_printf("%s/%s_%" PRId64, channel,
                                                                    kinds[owner->kind], owner->id);
    struct stream *stream = g_new0(struct stream, 1);
    stream->owner = *owner;
    stream->stream = bt_stream_create(track->classes.stream, track->classes.trace);
    MUST(stream->stream && !bt_stream_set_name(stream->stream, name));
    g_ptr_array_add(track->streams, stream);
    g_hash_table_insert(track->by_owner, &stream->owner, stream);
    return stream;
}

static struct stream *stream_of(struct track *track, const struct event *event)
{
    struct owner owner = owner_of(event);
    struct stream **latest = &track->latest[owner.channel];
    if (!*latest || !is_same_owner(&(*latest)->owner, &owner))
        *latest = g_hash_table_lookup(track->by_owner, &owner);
    if (!*latest)
        *latest = add_stream(track, &owner);
    return *latest;
}

static int advance(struct track *track, struct error *error)
{
    int status = reader_next(track->node->reader, &track->event, error);
    if (status > 0)
        track->time_ns = track->event->time;
    else
        track->event = NULL;
    return status;
}

int track_start(struct track *track, struct error *error)
{
    for (unsigned i = 0; i < track->streams->len; i++) {
        struct stream *stream = track->streams->pdata[i];
        g_clear_pointer(&stream->packet, bt_packet_put_ref);
        stream->has_begun = false;
    }
    track->ended = 0;
    reader_rewind(track->node->reader);
    return advance(track, error);
}

int64_t track_time_ns(const struct track *track)
{
    return loaded_unix_ns(track->node, track->time_ns);
}

static uint64_t clock_value(const struct track *track)
{
    return track->time_ns + (uint64_t)track->node->clock.shift.ns;
}

static bt_message *end_packet(const struct track *track, struct stream *stream)
{
    bt_message *message = bt_message_packet_end_create_with_default_clock_snapshot(
        track->iterator, stream->packet, clock_value(track));
    g_clear_pointer(&stream->packet, bt_packet_put_ref);
    return message;
}

/* The next of the messages that must come before an event of the stream. */
static bt_message *make_room(const struct track *track, struct stream *stream)
{
    if (!stream->has_begun) {
        stream->has_begun = true;
        return bt_message_stream_beginning_create(track->iterator, stream->stream);
    }
    if (stream->packet)
        return end_packet(track, stream);
    stream->events = 0;
    stream->packet = bt_packet_create(stream->stream);
    MUST(stream->packet);
    return bt_message_packet_beginning_create_with_default_clock_snapshot(
        track->iterator, stream->packet, clock_value(track));
}

static bt_message *wind_up(struct track *track)
{
    struct stream *stream = track->streams->pdata[track->ended];
    if (stream->packet)
        return end_packet(track, stream);
    track->ended++;
    return bt_message_stream_end_create(track->iterator, stream->stream);
}

int track_take(struct track *track, const bt_message **message, struct error *error)
{
    const struct event *event = track->event;
    struct stream *stream = event ? stream_of(track, event) : NULL;
    if (G_UNLIKELY(!stream || !stream->packet || stream->events == PACKET_EVENTS)) {
        *message = stream ? make_room(track, stream) : wind_up(track);
        MUST(*message);
        return track->ended < track->streams->len;
    }
    bt_message *made = bt_message_event_create_with_packet_and_default_clock_snapshot(
        track->iterator, track->classes.events[event->type], stream->packet, clock_value(track));
    MUST(made);
    classes_fill(made, event);
    stream->events++;
    *message = made;
    return advance(track, error) < 0 ? -1 : 1;
}
