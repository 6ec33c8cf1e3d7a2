/* Turns the elements of a Kineto trace's "traceEvents" into events. */
#ifndef ROCM_LTTNG_INPUT_KINETO_EVENTS_H
#define ROCM_LTTNG_INPUT_KINETO_EVENTS_H

#include "replay/input/format.h"
#include "replay/input/json_node.h"

/* True for an element that PyTorch's profiler has written, rather than any other tool. */
bool kineto_is_own_event(const struct json_node *element);

int kineto_load(const char *path, const struct origin *origin, const struct load *load,
                struct error *error);

#endif
