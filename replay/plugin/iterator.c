#include "replay/plugin/iterator.h"

#include "replay/plugin/plugin_log.h"
#include "replay/plugin/track.h"

struct turn {
    int64_t time_ns;
    unsigned track;
};

struct iterator {
    struct loading *loading; /* Owned. */
    GPtrArray *tracks;       /* Owned, with them; empty until the loading is done. */
    struct turn *heap;       /* Owned: the tracks that have messages left, the earliest on top. */
    unsigned heap_size;
    bool has_started;
    struct error error; /* A failure is final. */
};

static void free_track(void *track)
{
    track_close(track);
}

bt_message_iterator_class_initialize_method_status
iterator_initialize(bt_self_message_iterator *self,
                    bt_self_message_iterator_configuration *configuration,
                    bt_self_component_port_output *port G_GNUC_UNUSED)
{
    const struct source *source =
        bt_self_component_get_data(bt_self_message_iterator_borrow_component(self));
    struct iterator *iterator = g_new0(struct iterator, 1);
    iterator->loading = loading_create(source);
    iterator->tracks = g_ptr_array_new_with_free_func(free_track);
    iterator->heap = g_new(struct turn, source->inputs->nodes->len);
    bt_self_message_iterator_set_data(self, iterator);
    /* Babeltrace then seeks a time for us, from the beginning. */
    bt_self_message_iterator_configuration_set_can_seek_forward(configuration, BT_TRUE);
    return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

void iterator_finalize(bt_self_message_iterator *self)
{
    struct iterator *iterator = bt_self_message_iterator_get_data(self);
    g_ptr_array_unref(iterator->tracks);
    loading_destroy(iterator->loading);
    g_free(iterator->heap);
    g_free(iterator);
}

/* 1, or 0 if interrupted, or -1. */
static int load(struct iterator *iterator, bt_self_message_iterator *self)
{
    struct loading *loading = iterator->loading;
    int status = 0;
    while (status == 0 && !bt_self_message_iterator_is_interrupted(self))
        status = loading_continue(loading, &iterator->error);
    if (status <= 0)
        return status;
    tell_losses(bt_self_message_iterator_borrow_component(self), loading->source->inputs,
                &loading->stats, loading->settings.filter);
    for (unsigned i = 0; i < loading->nodes->len; i++)
        g_ptr_array_add(iterator->tracks,
                        track_open(self, &g_array_index(loading->nodes, struct loaded, i)));
    return 1;
}

static bool is_before(const struct turn *a, const struct turn *b)
{
    return a->time_ns < b->time_ns || (a->time_ns == b->time_ns && a->track < b->track);
}

static void sink_turn(struct iterator *iterator, unsigned at)
{
    struct turn *heap = iterator->heap;
    struct turn sinking = heap[at];
    for (unsigned child; (child = 2 * at + 1) < iterator->heap_size; at = child) {
        child += child + 1 < iterator->heap_size && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &sinking))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static int start(struct iterator *iterator)
{
    iterator->heap_size = 0;
    for (unsigned i = 0; i < iterator->tracks->len; i++) {
        struct track *track = iterator->tracks->pdata[i];
        int status = track_start(track, &iterator->error);
        if (status < 0)
            return -1;
        if (status > 0)
            iterator->heap[iterator->heap_size++] = (struct turn){track_time_ns(track), i};
    }
    for (unsigned i = iterator->heap_size / 2; i > 0; i--)
        sink_turn(iterator, i - 1);
    iterator->has_started = true;
    return 1;
}

static int fill(struct iterator *iterator, bt_message_array_const messages, uint64_t capacity,
                uint64_t *count)
{
    struct turn *top = iterator->heap;
    for (*count = 0; *count < capacity && iterator->heap_size > 0;) {
        struct track *track = iterator->tracks->pdata[top->track];
        int status = track_take(track, &messages[(*count)++], &iterator->error);
        if (status < 0) {
            while (*count > 0)
                bt_message_put_ref(messages[--*count]);
            return -1;
        }
        if (status > 0)
            top->time_ns = track_time_ns(track);
        else
            *top = iterator->heap[--iterator->heap_size];
        sink_turn(iterator, 0);
    }
    return 1;
}

bt_message_iterator_class_next_method_status iterator_next(bt_self_message_iterator *self,
                                                           bt_message_array_const messages,
                                                           uint64_t capacity, uint64_t *count)
{
    struct iterator *iterator = bt_self_message_iterator_get_data(self);
    /* A seek calls this in a loop that looks for no interruption. */
    int status = iterator->error.depth ? -1 : !bt_self_message_iterator_is_interrupted(self);
    if (status > 0 && iterator->tracks->len == 0)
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
    tell_error((struct teller){.iterator = self}, &iterator->error);
    return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_ERROR;
}

bt_message_iterator_class_seek_beginning_method_status
iterator_seek_beginning(bt_self_message_iterator *self)
{
    struct iterator *iterator = bt_self_message_iterator_get_data(self);
    iterator->has_started = false;
    return BT_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHOD_STATUS_OK;
}
