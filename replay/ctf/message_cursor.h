/* Steps through the messages of a Babeltrace iterator, which delivers them in batches. */
#ifndef ROCM_LTTNG_CTF_MESSAGE_CURSOR_H
#define ROCM_LTTNG_CTF_MESSAGE_CURSOR_H

#include "replay/ctf/ctf_graph.h"

/* Set `iterator` and zero the rest. */
struct message_cursor {
    bt_message_iterator *iterator; /* Borrowed. */
    bt_message_array_const messages;
    uint64_t at, count; /* The cursor owns the messages from `at` on. */
    bool has_ended;
};

/* Returns 1 with the current message, 0 at the end, or -1. The cursor keeps the message. */
static inline int message_cursor_peek(struct message_cursor *cursor, const bt_message **message,
                                      struct error *error)
{
    if (cursor->at == cursor->count) {
        if (cursor->has_ended)
            return 0;
        uint64_t count;
        bt_message_iterator_next_status status =
            bt_message_iterator_next(cursor->iterator, &cursor->messages, &count);
        cursor->has_ended = status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END;
        if (cursor->has_ended)
            return 0;
        if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
            graph_fail(error);
            return -1;
        }
        cursor->at = 0;
        cursor->count = count;
    }
    *message = cursor->messages[cursor->at];
    return 1;
}

/* Releases the message that the last peek gave. */
static inline void message_cursor_advance(struct message_cursor *cursor)
{
    bt_message_put_ref(cursor->messages[cursor->at++]);
}

static inline void message_cursor_clear(struct message_cursor *cursor)
{
    while (cursor->at < cursor->count)
        message_cursor_advance(cursor);
}

#endif
