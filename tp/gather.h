/*
 * LTTng's generated probes call into liblttng-ust once for every field. The macros at the end of
 * this file rewrite those calls, so that a probe collects its fields and writes them in one piece.
 * The trace's bytes stay the same.
 *
 * This depends on private names in LTTng's probe template. It is therefore used only with versions
 * whose template is known, and where fields are not padded. Otherwise, or if PLAIN_PROBES is
 * defined, the probes are LTTng's own.
 */
#ifndef ROCM_LTTNG_TP_GATHER_H
#define ROCM_LTTNG_TP_GATHER_H

#include <lttng/ust-events.h>
#include <lttng/ust-ringbuffer-context.h>
#include <lttng/ust-version.h>
#include <string.h>

#include "tp/event.h"

#if LTTNG_UST_MAJOR_VERSION == 2 && LTTNG_UST_MINOR_VERSION <= 15 && \
    !defined(LTTNG_UST_RING_BUFFER_NATURAL_ALIGN) && !defined(PLAIN_PROBES)

/* One object, so that a probe looks up its thread's storage only once. */
static _Thread_local struct {
    size_t size;
    char bytes[EVENT_SIZE_MAX];
} gathered;

static inline void gather(const void *bytes, size_t size)
{
    memcpy(gathered.bytes + gathered.size, bytes, size);
    gathered.size += size;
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
    channel->ops->event_write(context, gathered.bytes, gathered.size, 1);
    channel->ops->event_commit(context);
    gathered.size = 0;
}

#define event_write(context, bytes, size, alignment) event_write ? gather(bytes, size) : (void)0
#define event_strcpy(context, text, size) event_strcpy ? gather_text(text, size) : (void)0
#define event_commit(context) event_commit ? gather_commit(__chan, context) : (void)0

#endif

#endif
