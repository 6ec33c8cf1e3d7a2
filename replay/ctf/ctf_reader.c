#include "replay/ctf/ctf_reader.h"

#include <string.h>

#include "replay/ctf/message_cursor.h"

enum {
    FIELDS_MAX = 32
};

/* How a class of the trace maps to one of ours. */
struct class_mapping {
    enum event_type type; /* EVENT_TYPE_COUNT for another provider's event. */
    int members[FIELDS_MAX];
};

struct ctf_stream {
    struct message_cursor cursor;
    bool has_event;
    struct ctf_event event; /* It is made from the cursor's current message. */
};

struct ctf {
    GPtrArray *streams[CHANNEL_COUNT]; /* Owned. */
    struct ctf_stream *peeked[CHANNEL_COUNT];
    GHashTable *mappings; /* Owned; by event class. */
    uint64_t losses;
    ctf_function *function;
    void *context;
};

static void stream_free(void *stream)
{
    message_cursor_clear(&((struct ctf_stream *)stream)->cursor);
    g_free(stream);
}

static int find_member(const bt_field_class *payload, const char *name)
{
    for (uint64_t i = 0; payload && i < bt_field_class_structure_get_member_count(payload); i++) {
        if (g_str_equal(name,
                        bt_field_class_structure_member_get_name(
                            bt_field_class_structure_borrow_member_by_index_const(payload, i))))
            return (int)i;
    }
    return -1;
}

static const struct class_mapping *map_class(struct ctf *ctf, const bt_event_class *class)
{
    struct class_mapping *mapping = g_hash_table_lookup(ctf->mappings, class);
    if (mapping)
        return mapping;
    mapping = g_new0(struct class_mapping, 1);
    g_hash_table_insert(ctf->mappings, (void *)class, mapping);
    while (mapping->type < EVENT_TYPE_COUNT &&
           g_strcmp0(event_classes[mapping->type].name, bt_event_class_get_name(class)) != 0)
        mapping->type++;
    if (mapping->type == EVENT_TYPE_COUNT)
        return mapping;
    const struct field *fields = event_classes[mapping->type].fields;
    for (unsigned i = 0; fields[i].name; i++) {
        g_assert(i < FIELDS_MAX);
        mapping->members[i] =
            find_member(bt_event_class_borrow_payload_field_class_const(class), fields[i].name);
    }
    return mapping;
}

/* Skips to the next event of ours. Returns 1, or 0 at the end of the stream, or -1. */
static int seek_event(struct ctf *ctf, struct ctf_stream *stream, struct error *error)
{
    int status = 1;
    const bt_message *message;
    while (!stream->has_event &&
           (status = message_cursor_peek(&stream->cursor, &message, error)) > 0) {
        bt_message_type type = bt_message_get_type(message);
        ctf->losses +=
            type == BT_MESSAGE_TYPE_DISCARDED_EVENTS || type == BT_MESSAGE_TYPE_DISCARDED_PACKETS;
        if (type == BT_MESSAGE_TYPE_EVENT &&
            bt_message_event_borrow_stream_class_default_clock_class_const(message)) {
            const bt_event *event = bt_message_event_borrow_event_const(message);
            const struct class_mapping *mapping =
                map_class(ctf, bt_event_borrow_class_const(event));
            stream->has_event = mapping->type < EVENT_TYPE_COUNT;
            stream->event = (struct ctf_event){
                bt_clock_snapshot_get_value(
                    bt_message_event_borrow_default_clock_snapshot_const(message)),
                mapping->type, bt_event_borrow_payload_field_const(event), mapping->members};
        }
        if (!stream->has_event)
            message_cursor_advance(&stream->cursor);
    }
    return status;
}

/* LTTng calls a stream's file <channel>_<number>. CHANNEL_COUNT if the channel is not ours. */
static enum channel channel_named(const char *path)
{
    g_autofree char *file = g_path_get_basename(path ? path : "");
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        size_t length = strlen(channel_names[channel]);
        if (g_str_has_prefix(file, channel_names[channel]) && file[length] == '_' &&
            g_ascii_isdigit(file[length + 1]))
            return channel;
    }
    return CHANNEL_COUNT;
}

/* For a stream that has not been read yet. Returns 1, or 0 if it is not ours, or -1. */
static int find_channel(struct ctf *ctf, struct ctf_stream *stream, enum channel *channel,
                        struct error *error)
{
    const bt_message *first;
    int status = message_cursor_peek(&stream->cursor, &first, error);
    if (status <= 0)
        return status;
    const bt_stream *source = bt_message_stream_beginning_borrow_stream_const(first);
    *channel = channel_named(bt_stream_get_name(source));
    if (*channel < CHANNEL_COUNT || !graph_is_replay(bt_stream_borrow_trace_const(source)))
        return *channel < CHANNEL_COUNT;

    /* sink.ctf.fs names the plugin's streams after their threads and queues. */
    status = seek_event(ctf, stream, error);
    if (status > 0)
        *channel = event_classes[stream->event.type].channel;
    return status;
}

static int add_stream(struct ctf *ctf, bt_message_iterator *iterator, struct error *error)
{
    struct ctf_stream *stream = g_new0(struct ctf_stream, 1);
    stream->cursor.iterator = iterator;
    enum channel channel = CHANNEL_COUNT;
    int status = find_channel(ctf, stream, &channel, error);
    if (status > 0)
        g_ptr_array_add(ctf->streams[channel], stream);
    else
        stream_free(stream);
    return status < 0 ? -1 : 0;
}

static int visit_streams(GPtrArray *iterators, void *context, struct error *error)
{
    struct ctf *ctf = context;
    ctf->mappings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        ctf->streams[channel] = g_ptr_array_new_with_free_func(stream_free);

    int status = 0;
    for (unsigned i = 0; status == 0 && i < iterators->len; i++)
        status = add_stream(ctf, iterators->pdata[i], error);
    if (status == 0)
        status = ctf->function(ctf, ctf->context, error);

    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        g_ptr_array_unref(ctf->streams[channel]);
    g_hash_table_destroy(ctf->mappings);
    return status;
}

int ctf_visit(const char *path, ctf_function *function, void *context, struct error *error)
{
    struct ctf ctf = {.function = function, .context = context};
    g_autoptr(GPtrArray) folders = graph_find_traces(path, error);
    if (!folders)
        return -1;
    g_autoptr(graph_handle) graph =
        graph_open((const char *const *)folders->pdata, folders->len, false, error);
    return graph ? graph_read(graph, visit_streams, &ctf, error) : -1;
}

int ctf_peek(struct ctf *ctf, enum channel channel, const struct ctf_event **event,
             struct error *error)
{
    struct ctf_stream *earliest = NULL;
    for (unsigned i = 0; i < ctf->streams[channel]->len; i++) {
        struct ctf_stream *stream = ctf->streams[channel]->pdata[i];
        int status = seek_event(ctf, stream, error);
        if (status < 0)
            return fail(error, "cannot read the trace's %s channel", channel_names[channel]);
        if (status > 0 && (!earliest || stream->event.time < earliest->event.time))
            earliest = stream;
    }
    ctf->peeked[channel] = earliest;
    *event = earliest ? &earliest->event : NULL;
    return earliest != NULL;
}

bool ctf_prefer(struct ctf *ctf, enum channel channel, ctf_test *test, const void *context,
                const struct ctf_event **event)
{
    for (unsigned i = 0; i < ctf->streams[channel]->len; i++) {
        struct ctf_stream *stream = ctf->streams[channel]->pdata[i];
        if (stream->has_event && stream->event.time == ctf->peeked[channel]->event.time &&
            test(&stream->event, context)) {
            ctf->peeked[channel] = stream;
            *event = &stream->event;
            return true;
        }
    }
    return false;
}

void ctf_advance(struct ctf *ctf, enum channel channel)
{
    struct ctf_stream *stream = ctf->peeked[channel];
    message_cursor_advance(&stream->cursor);
    stream->has_event = false;
}

uint64_t ctf_losses(const struct ctf *ctf)
{
    return ctf->losses;
}

bool ctf_field(const struct ctf_event *event, unsigned index, union field_value *value)
{
    if (event->members[index] < 0)
        return false;
    const bt_field *field = bt_field_structure_borrow_member_field_by_index_const(
        event->payload, (uint64_t)event->members[index]);
    enum field_type wanted = event_classes[event->type].fields[index].type;
    switch (bt_field_get_class_type(field)) {
    case BT_FIELD_CLASS_TYPE_STRING:
        value->text = bt_field_string_get_value(field);
        return wanted == FIELD_text;
    case BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL:
        value->real = bt_field_real_double_precision_get_value(field);
        return wanted == FIELD_real;
    case BT_FIELD_CLASS_TYPE_SIGNED_INTEGER:
        value->number = (uint64_t)bt_field_integer_signed_get_value(field);
        return wanted == FIELD_s32 || wanted == FIELD_s64;
    case BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER:
        value->number = bt_field_integer_unsigned_get_value(field);
        return wanted == FIELD_u32 || wanted == FIELD_u64 || wanted == FIELD_hex;
    default:
        return false;
    }
}
