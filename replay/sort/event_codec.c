#include "replay/sort/event_codec.h"

#include "replay/base/varint.h"
#include "replay/model/event_class.h"

/* Reads what string_pool_put_text() wrote. What is not in the pool is copied to the room. */
static inline __attribute__((always_inline)) const char *
get_text(const uint8_t **at, const struct string_pool *pool, char **room)
{
    uint64_t tag = varint_get(at);
    if (!tag)
        return EVENT_NO_TEXT;
    if (tag & 1)
        return pool->text + tag / 2;
    const char *text = memcpy(*room, *at, tag / 2);
    *room += tag / 2;
    *at += tag / 2;
    return text;
}

#define PUT(type, field) at = PUT_##type(event->field);
#define PUT_u32(value) varint_put(at, value)
#define PUT_u64(value) varint_put(at, value)
#define PUT_hex(value) varint_put(at, value)
#define PUT_s32(value) varint_put_signed(at, value)
#define PUT_s64(value) varint_put_signed(at, value)
#define PUT_real(value) varint_put_real(at, value)
#define PUT_text(value) string_pool_put_text(pool, at, value)
#define PUT_CASE(layout)  \
    case LAYOUT_##layout: \
        FIELDS_##layout(PUT) break;

uint8_t *event_codec_encode(uint8_t *at, const struct event *event, const struct string_pool *pool)
{
    at = varint_put(at, event->type);
    switch (event_classes[event->type].layout) {
        LAYOUTS(PUT_CASE)
    default:
        break;
    }
    return at;
}

#define GET(type, field) event->field = GET_##type;
#define GET_u32 ((uint32_t)varint_get(&at))
#define GET_u64 varint_get(&at)
#define GET_hex varint_get(&at)
#define GET_s32 ((int32_t)varint_get_signed(&at))
#define GET_s64 varint_get_signed(&at)
#define GET_real varint_get_real(&at)
#define GET_text get_text(&at, pool, &room)
#define GET_CASE(layout)  \
    case LAYOUT_##layout: \
        FIELDS_##layout(GET) break;

char *event_codec_decode(const uint8_t *at, struct event *event, const struct string_pool *pool,
                         char *room)
{
    event->type = (enum event_type)varint_get(&at);
    switch (event_classes[event->type].layout) {
        LAYOUTS(GET_CASE)
    default:
        break;
    }
    return room;
}
