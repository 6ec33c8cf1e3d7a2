/* How the plugin reports errors, and warns of input that it could not use. */
#ifndef ROCM_LTTNG_PLUGIN_PLUGIN_LOG_H
#define ROCM_LTTNG_PLUGIN_PLUGIN_LOG_H

#include <babeltrace2/babeltrace.h>

#include "replay/input/inputs.h"

/* The Babeltrace object that an error comes from. Set one member. */
struct error_reporter {
    bt_self_component_class *class;
    bt_self_component *component;
    bt_self_message_iterator *iterator;
};

/* Appends the error's causes and its hint to Babeltrace's error for this thread. */
void report_error(struct error_reporter reporter, const struct error *error);

/* Warns of faults, duplicates, rejected rows and filters that match nothing. */
void warn_of_losses(bt_self_component *component, const struct inputs *inputs,
                    const struct read_stats *stats, const struct filter *filter);

/* For Babeltrace's functions that fail only for lack of memory. It aborts, as GLib does. */
#define MUST(holds) (G_LIKELY(holds) ? (void)0 : abort_out_of_memory())
G_NORETURN void abort_out_of_memory(void);

#endif
