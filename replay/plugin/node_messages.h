/* One node's events as Babeltrace's messages, with their streams and packets around them. */
#ifndef ROCM_LTTNG_PLUGIN_NODE_MESSAGES_H
#define ROCM_LTTNG_PLUGIN_NODE_MESSAGES_H

#include "replay/plugin/node_loader.h"

struct node_messages;

/* Borrows both arguments. */
struct node_messages *node_messages_open(bt_self_message_iterator *iterator,
                                         const struct loaded_node *node);
void node_messages_close(struct node_messages *messages);

/* Goes to the first message. Returns 1, or 0 if there is none, or -1. */
int node_messages_start(struct node_messages *messages, struct error *error);

/* The Unix time of the next message. */
int64_t node_messages_time_ns(const struct node_messages *messages);

/* Always gives the caller the next message. Returns 1 if more follow, 0 if none does, or -1. */
int node_messages_take(struct node_messages *messages, const bt_message **message,
                       struct error *error);

#endif
