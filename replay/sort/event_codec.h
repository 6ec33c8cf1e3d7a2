/* Encodes an event as the bytes of a sorter's record. The time is in the record's key. */
#ifndef ROCM_LTTNG_SORT_EVENT_CODEC_H
#define ROCM_LTTNG_SORT_EVENT_CODEC_H

#include "replay/model/string_pool.h"
#include "tp/event.h"

/* Writes at most EVENT_SIZE_MAX bytes, and returns their end. */
uint8_t *event_codec_encode(uint8_t *at, const struct event *event, const struct string_pool *pool);

/*
 * Texts that are not in the pool are copied to `room`, and take no more of it than the record's
 * size. Returns the end of what was used. An empty text comes back as EVENT_NO_TEXT.
 */
char *event_codec_decode(const uint8_t *at, struct event *event, const struct string_pool *pool,
                         char *room);

#endif
