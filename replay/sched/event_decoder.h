/* Turns the events of a kernel trace, as Babeltrace delivers them, into `struct kernel_event`. */
#ifndef ROCM_LTTNG_SCHED_EVENT_DECODER_H
#define ROCM_LTTNG_SCHED_EVENT_DECODER_H

#include <babeltrace2/babeltrace.h>

#include "replay/sched/kernel_event.h"

/* Decodes the events of one class. It is the start of a larger object. */
struct event_decoder {
    enum kernel_event_type type;
    bool is_timer; /* The events are entries into a timer's interrupt. */
};

/* Free the result with g_free(). */
struct event_decoder *event_decoder_create(const bt_trace *trace, const bt_event_class *source);

/* Sets the members that the event's fields decide. */
void event_decoder_decode(struct event_decoder *decoder, const bt_event *source,
                          struct kernel_event *event);

#endif
