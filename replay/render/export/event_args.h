/* What a viewer shows of a slice when it is selected: the event's fields, as JSON members. */
#ifndef ROCM_LTTNG_RENDER_EXPORT_EVENT_ARGS_H
#define ROCM_LTTNG_RENDER_EXPORT_EVENT_ARGS_H

#include "replay/model/event_class.h"

/* Writes at least "id", with no braces. Leaves out what the input does not give. */
char *event_args_put(char *at, const struct event *event);

#endif
