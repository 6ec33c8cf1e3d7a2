/*
 * LTTng's generated probes call into liblttng-ust once for every field. The macros at the end of
 * this file rewrite those calls, so that a probe collects its fields and writes them in one piece.
 * The trace's bytes stay the same.
 *
 * This depends on private names in LTTng's probe template. It is therefore used only with versions
 * whose template is known, and where fields are not padded. Otherwise, or if PLAIN_PROBES is
 * defined, the probes are LTTng's own. GATHER_BEGIN has to follow the probe's request for room.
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

/* Most texts are EVENT_NO_TEXT, whose length and copy need no call. */
static inline size_t gather_length(const char *text)
{
    return text[0] && !text[1] ? 1 : strlen(text);
}

static inline char *gather_text(char *at, const char *text, size_t size)
{
    return size == sizeof EVENT_NO_TEXT ? mempcpy(at, text, sizeof EVENT_NO_TEXT)
                                        : mempcpy(at, text, size);
}

static inline void gather_commit(struct lttng_ust_channel_buffer *channel,
                                 struct lttng_ust_ring_buffer_ctx *context, const char *bytes,
                                 const char *end)
{
    channel->ops->event_write(context, bytes, (size_t)(end - bytes), 1);
    channel->ops->event_commit(context);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define strlen(text) gather_length(text)
#define GATHER_BEGIN               \
    ;                              \
    char gathered[EVENT_SIZE_MAX]; \
    char *gathered_end = gathered
#define event_write(context, bytes, size, alignment) \
    event_write ? (void)(gathered_end = mempcpy(gathered_end, bytes, size)) : (void)0
#define event_strcpy(context, text, size) \
    event_strcpy ? (void)(gathered_end = gather_text(gathered_end, text, size)) : (void)0
#define event_commit(context) \
    event_commit ? gather_commit(__chan, context, gathered, gathered_end) : (void)0
/* NOLINTEND(bugprone-macro-parentheses) */

#else
#define GATHER_BEGIN
#endif

#endif
