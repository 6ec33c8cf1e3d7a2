/*
 * LTTng's probes call into liblttng-ust once for every field, which is half the cost of an event.
 * These macros go into a probe's lines that write and commit, so that it gathers its fields and
 * hands them over in one piece. The bytes are the same, unless the architecture pads them.
 * Only one thread fires.
 */
#ifndef ROCM_LTTNG_TP_GATHER_H
#define ROCM_LTTNG_TP_GATHER_H

#include <lttng/ust-events.h>
#include <lttng/ust-ringbuffer-context.h>
#include <string.h>

#include "tp/event.h"

#ifndef LTTNG_UST_RING_BUFFER_NATURAL_ALIGN

static char gathered[EVENT_SIZE_MAX];
static size_t gathered_size;

static inline void gather(const void *bytes, size_t size)
{
    memcpy(gathered + gathered_size, bytes, size);
    gathered_size += size;
}

static inline void gather_text(const char *text, size_t size)
{
    /* Most texts are EVENT_NO_TEXT, and a copy of a constant size needs no call. */
    if (size == sizeof EVENT_NO_TEXT)
        gather(text, sizeof EVENT_NO_TEXT);
    else
        gather(text, size);
}

static inline void gather_commit(struct lttng_ust_channel_buffer *channel,
                                 struct lttng_ust_ring_buffer_ctx *context)
{
    channel->ops->event_write(context, gathered, gathered_size, 1);
    channel->ops->event_commit(context);
    gathered_size = 0;
}

#define event_write(context, bytes, size, alignment) event_write ? gather(bytes, size) : (void)0
#define event_strcpy(context, text, size) event_strcpy ? gather_text(text, size) : (void)0
#define event_commit(context) event_commit ? gather_commit(__chan, context) : (void)0

#endif

#endif
