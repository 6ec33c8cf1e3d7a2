/* How the plugin tells its user of errors and of losses. */
#ifndef ROCM_LTTNG_PLUGIN_PLUGIN_LOG_H
#define ROCM_LTTNG_PLUGIN_PLUGIN_LOG_H

#include <babeltrace2/babeltrace.h>

#include "replay/input/inputs.h"

/* Who has failed. Set one member. */
struct teller {
    bt_self_component_class *class;
    bt_self_component *component;
    bt_self_message_iterator *iterator;
};

/* Turns the chain into Babeltrace's error causes. */
void tell_error(struct teller teller, const struct error *error);

/* Warns of faults, duplicates, rejected rows and filters that match nothing. */
void tell_losses(bt_self_component *component, const struct inputs *inputs,
                 const struct read_stats *stats, const struct filter *filter);

/* For Babeltrace's functions that fail only for lack of memory. GLib ends the process then too. */
#define MUST(holds) (G_LIKELY(holds) ? (void)0 : tell_no_memory())
G_NORETURN void tell_no_memory(void);

#endif
