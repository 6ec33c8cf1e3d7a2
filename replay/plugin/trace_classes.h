/* One node's trace in Babeltrace's terms: its clock, its events and their fields. */
#ifndef ROCM_LTTNG_PLUGIN_TRACE_CLASSES_H
#define ROCM_LTTNG_PLUGIN_TRACE_CLASSES_H

#include "replay/plugin/node_loader.h"

/* The trace holds the classes. Only a channel with events has classes for them. */
struct trace_classes {
    bt_trace *trace; /* Owned. */
    bt_stream_class *stream;
    bt_event_class *events[EVENT_TYPE_COUNT];
};

void trace_classes_init(struct trace_classes *classes, bt_self_component *component,
                        const struct loaded_node *node);
void trace_classes_clear(struct trace_classes *classes);

/* Copies an event's fields into its message. */
void message_set_fields(bt_message *message, const struct event *event);

#endif
