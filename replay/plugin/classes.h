/* One node's trace in Babeltrace's terms: its clock, its events and their fields. */
#ifndef ROCM_LTTNG_PLUGIN_CLASSES_H
#define ROCM_LTTNG_PLUGIN_CLASSES_H

#include "replay/plugin/loading.h"

/* The trace holds the classes. Only a channel with events has classes for them. */
struct classes {
    bt_trace *trace; /* Owned. */
    bt_stream_class *stream;
    bt_event_class *events[EVENT_TYPE_COUNT];
};

void classes_make(struct classes *classes, bt_self_component *component, const struct loaded *node);
void classes_clear(struct classes *classes);

/* Gives the message of an event its fields. */
void classes_fill(bt_message *message, const struct event *event);

#endif
