#include "replay/plugin/trace_classes.h"

#include "replay/base/units.h"
#include "replay/plugin/plugin_log.h"

#define LOG_LEVEL(provider, event, channel, layout, level) BT_EVENT_CLASS_LOG_LEVEL_##level,
static const bt_event_class_log_level log_levels[EVENT_TYPE_COUNT] = {EVENTS(LOG_LEVEL)};

static void identify_clock(bt_clock_class *clock, bt_self_component *component G_GNUC_UNUSED,
                           const char *text)
{
#ifdef HAVE_MIP_1
    if (bt_self_component_get_graph_mip_version(component) > 0) {
        MUST(!bt_clock_class_set_uid(clock, text));
        return;
    }
#endif
    uint8_t uuid[16];
    for (unsigned i = 0; i < sizeof uuid; i++, text += 2) {
        text += *text == '-';
        uuid[i] = (uint8_t)(16 * g_ascii_xdigit_value(text[0]) + g_ascii_xdigit_value(text[1]));
    }
    bt_clock_class_set_uuid(clock, uuid);
}

/* By default a Babeltrace clock counts nanoseconds from the Unix epoch, which is what we need. */
static bt_clock_class *make_clock(bt_self_component *component, const struct anchor *anchor)
{
    bt_clock_class *clock = bt_clock_class_create(component);
    MUST(clock && !bt_clock_class_set_name(clock, "monotonic") &&
         !bt_clock_class_set_description(clock, "Clock of a ROCm profiler"));
    int64_t seconds = anchor->offset_ns / SECOND_NS;
    int64_t rest_ns = anchor->offset_ns % SECOND_NS;
    bt_clock_class_set_offset(clock, seconds - (rest_ns < 0),
                              (uint64_t)(rest_ns < 0 ? rest_ns + SECOND_NS : rest_ns));
    identify_clock(clock, component, anchor->uuid);
    return clock;
}

static bt_field_class *make_field(bt_trace_class *trace, enum field_type type)
{
    if (type == FIELD_text)
        return bt_field_class_string_create(trace);
    if (type == FIELD_real)
        return bt_field_class_real_double_precision_create(trace);
    bt_field_class *integer = type == FIELD_s32 || type == FIELD_s64
                                  ? bt_field_class_integer_signed_create(trace)
                                  : bt_field_class_integer_unsigned_create(trace);
    if (integer && (type == FIELD_s32 || type == FIELD_u32))
        bt_field_class_integer_set_field_value_range(integer, 32);
    if (integer && type == FIELD_hex)
        bt_field_class_integer_set_preferred_display_base(
            integer, BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL);
    return integer;
}

static bt_event_class *add_event(bt_stream_class *stream, enum event_type type)
{
    bt_trace_class *trace = bt_stream_class_borrow_trace_class(stream);
    bt_event_class *event = bt_event_class_create(stream);
    bt_field_class *payload = bt_field_class_structure_create(trace);
    MUST(event && payload && !bt_event_class_set_name(event, event_classes[type].name));
    for (const struct field *field = event_classes[type].fields; field->name; field++) {
        bt_field_class *member = make_field(trace, field->type);
        MUST(member && !bt_field_class_structure_append_member(payload, field->name, member));
        bt_field_class_put_ref(member);
    }
    bt_event_class_set_log_level(event, log_levels[type]);
    MUST(!bt_event_class_set_payload_field_class(event, payload));
    bt_field_class_put_ref(payload);
    bt_event_class_put_ref(event);
    return event;
}

/* All streams have one class: with several on one clock, sink.ctf.fs 2.1.2 writes a bad trace. */
static bt_stream_class *add_stream(bt_trace_class *trace, bt_clock_class *clock)
{
    bt_stream_class *stream = bt_stream_class_create(trace);
    MUST(stream && !bt_stream_class_set_default_clock_class(stream, clock));
    bt_stream_class_set_supports_packets(stream, BT_TRUE, BT_TRUE, BT_TRUE);
    bt_stream_class_put_ref(stream);
    return stream;
}

static void describe_trace(bt_trace *trace, const struct node *node)
{
    const char *host = node_host_name(node);
    /* Trace Compass applies our analyses only to a trace of the domain "ust". */
    MUST(trace && !bt_trace_set_name(trace, node->name) &&
         !bt_trace_set_environment_entry_string(trace, "domain", "ust") &&
         !bt_trace_set_environment_entry_string(trace, "hostname", host) &&
         !bt_trace_set_environment_entry_string(trace, "trace_name", REPLAY_TRACE_NAME));
}

void trace_classes_init(struct trace_classes *classes, bt_self_component *component,
                        const struct loaded_node *node)
{
    const struct read_stats *stats = reader_stats(node->reader);
    bt_trace_class *trace = bt_trace_class_create(component);
    bt_clock_class *clock = make_clock(component, &node->clock.anchor);
    MUST(trace);
    *classes =
        (struct trace_classes){.trace = bt_trace_create(trace), .stream = add_stream(trace, clock)};
    describe_trace(classes->trace, reader_node(node->reader));
    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
        if (stats->events[event_classes[type].channel])
            classes->events[type] = add_event(classes->stream, type);
    }
    bt_clock_class_put_ref(clock);
    bt_trace_class_put_ref(trace);
}

void trace_classes_clear(struct trace_classes *classes)
{
    g_clear_pointer(&classes->trace, bt_trace_put_ref);
}

void message_set_fields(bt_message *message, const struct event *event)
{
    bt_field *payload = bt_event_borrow_payload_field(bt_message_event_borrow_event(message));
    const struct field *fields = event_classes[event->type].fields;
    for (unsigned i = 0; fields[i].name; i++) {
        bt_field *member = bt_field_structure_borrow_member_field_by_index(payload, i);
        union field_value value = field_read(&fields[i], event);
        if (fields[i].type == FIELD_text)
            MUST(!bt_field_string_set_value(member, value.text));
        else if (fields[i].type == FIELD_real)
            bt_field_real_double_precision_set_value(member, value.real);
        else if (fields[i].type == FIELD_s32 || fields[i].type == FIELD_s64)
            bt_field_integer_signed_set_value(member, (int64_t)value.number);
        else
            bt_field_integer_unsigned_set_value(member, value.number);
    }
}
