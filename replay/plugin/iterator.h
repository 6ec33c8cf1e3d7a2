/* The message iterator: it merges the messages of all nodes by date. Babeltrace calls these. */
#ifndef ROCM_LTTNG_PLUGIN_ITERATOR_H
#define ROCM_LTTNG_PLUGIN_ITERATOR_H

#include <babeltrace2/babeltrace.h>

/* The component's data is its `struct source_component`. */
bt_message_iterator_class_initialize_method_status
iterator_initialize(bt_self_message_iterator *self,
                    bt_self_message_iterator_configuration *configuration,
                    bt_self_component_port_output *port);

void iterator_finalize(bt_self_message_iterator *self);

/* The first call loads the inputs. It returns "again" only if interrupted, and can resume. */
bt_message_iterator_class_next_method_status iterator_next(bt_self_message_iterator *self,
                                                           bt_message_array_const messages,
                                                           uint64_t capacity, uint64_t *count);

bt_message_iterator_class_seek_beginning_method_status
iterator_seek_beginning(bt_self_message_iterator *self);

#endif
