/*
 * The entry point of the provider module. The module is loaded with dlopen(), since liblttng-ust
 * registers with session daemons as soon as it is in a process.
 */
#ifndef ROCM_LTTNG_TP_FIRE_H
#define ROCM_LTTNG_TP_FIRE_H

#include <stdbool.h>

#include "tp/event.h"

/* Fires the event's tracepoint. False if no session has enabled it. */
typedef bool fire_function(const struct event *event);

#define FIRE_SYMBOL "rocm_lttng_fire"
__attribute__((visibility("default"))) fire_function rocm_lttng_fire;

#endif
