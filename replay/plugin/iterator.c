#include "replay/plugin/iterator.h"

#include "replay/base/heap.h"
#include "replay/plugin/node_messages.h"
#include "replay/plugin/plugin_log.h"

/* A node that has messages left. */
struct pending_node {
    int64_t time_ns; /* Of its next message. */
    unsigned index;
};

static bool is_before(const struct pending_node *a, const struct pending_node *b)
{
    return a->time_ns < b->time_ns || (a->time_ns == b->time_ns && a->index < b->index);
}

HEAP_DEFINE(pending_heap, struct pending_node, is_before)

struct message_iterator {
    struct node_loader *loader; /* Owned. */
    GPtrArray *nodes;           /* Of owned `struct node_messages`; empty until they are loaded. */
    struct pending_heap heap;
    bool has_started;
    struct error error; /* After a failure, every call fails. */
};

bt_message_iterator_class_initialize_method_status
iterator_initialize(bt_self_message_iterator *self,
                    bt_self_message_iterator_configuration *configuration,
                    bt_self_component_port_output *port G_GNUC_UNUSED)
{
    const struct source_component *source =
        bt_self_component_get_data(bt_self_message_iterator_borrow_component(self));
    struct message_iterator *iterator = g_new0(struct message_iterator, 1);
    iterator->loader = node_loader_create(source);
    iterator->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)node_messages_close);
    bt_self_message_iterator_set_data(self, iterator);
    /* With this, Babeltrace seeks to a time for us, by reading on from the beginning. */
    bt_self_message_iterator_configuration_set_can_seek_forward(configuration, BT_TRUE);
    return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

void iterator_finalize(bt_self_message_iterator *self)
{
    struct message_iterator *iterator = bt_self_message_iterator_get_data(self);
    g_ptr_array_unref(iterator->nodes);
    node_loader_destroy(iterator->loader);
    g_free(iterator->heap.items);
    g_free(iterator);
}

/* Returns 1, or 0 if interrupted, or -1. */
static int load(struct message_iterator *iterator, bt_self_message_iterator *self)
{
    struct node_loader *loader = iterator->loader;
    int status = 0;
    while (status == 0 && !bt_self_message_iterator_is_interrupted(self))
        status = node_loader_poll(loader, &iterator->error);
    if (status <= 0)
        return status;
    warn_of_losses(bt_self_message_iterator_borrow_component(self), loader->source->driver.inputs,
                   &loader->stats, loader->settings.filter);
    for (unsigned i = 0; i < loader->nodes->len; i++)
        g_ptr_array_add(
            iterator->nodes,
            node_messages_open(self, &g_array_index(loader->nodes, struct loaded_node, i)));
    return 1;
}

static int start(struct message_iterator *iterator)
{
    iterator->heap.count = 0;
    for (unsigned i = 0; i < iterator->nodes->len; i++) {
        struct node_messages *node = iterator->nodes->pdata[i];
        int status = node_messages_start(node, &iterator->error);
        if (status < 0)
            return -1;
        if (status > 0)
            pending_heap_push(&iterator->heap,
                              &(struct pending_node){node_messages_time_ns(node), i});
    }
    iterator->has_started = true;
    return 1;
}

static int fill(struct message_iterator *iterator, bt_message_array_const messages,
                uint64_t capacity, uint64_t *count)
{
    struct pending_heap *heap = &iterator->heap;
    for (*count = 0; *count < capacity && heap->count > 0;) {
        struct node_messages *node = iterator->nodes->pdata[heap->items[0].index];
        int status = node_messages_take(node, &messages[(*count)++], &iterator->error);
        if (status < 0) {
            while (*count > 0)
                bt_message_put_ref(messages[--*count]);
            return -1;
        }
        if (status == 0) {
            pending_heap_pop(heap);
            continue;
        }
        heap->items[0].time_ns = node_messages_time_ns(node);
        pending_heap_sift_down(heap);
    }
    return 1;
}

bt_message_iterator_class_next_method_status iterator_next(bt_self_message_iterator *self,
                                                           bt_message_array_const messages,
                                                           uint64_t capacity, uint64_t *count)
{
    struct message_iterator *iterator = bt_self_message_iterator_get_data(self);
    /* Babeltrace's seek calls this in a loop, and does not check for an interruption itself. */
    int status = iterator->error.depth ? -1 : !bt_self_message_iterator_is_interrupted(self);
    if (status > 0 && iterator->nodes->len == 0)
        status = load(iterator, self);
    if (status > 0 && !iterator->has_started)
        status = start(iterator);
    if (status > 0)
        status = fill(iterator, messages, capacity, count);
    if (status > 0)
        return *count ? BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_OK
                      : BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_END;
    if (status == 0)
        return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_AGAIN;
    report_error((struct error_reporter){.iterator = self}, &iterator->error);
    return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_ERROR;
}

bt_message_iterator_class_seek_beginning_method_status
iterator_seek_beginning(bt_self_message_iterator *self)
{
    struct message_iterator *iterator = bt_self_message_iterator_get_data(self);
    iterator->has_started = false;
    return BT_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHOD_STATUS_OK;
}
