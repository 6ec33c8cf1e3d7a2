#include "replay/render/export/event_args.h"

#include "replay/analysis/info_index.h"
#include "replay/render/export/json_buffer.h"

#define IS(field, member) (offsetof(struct event, field) == offsetof(struct event, member))

/* Fields that the slice or its track shows already. GPU work keeps the thread that launched it. */
#define IS_SHOWN(field)                                                                         \
    (IS(field, id) || IS(field, name) || IS(field, pid) || IS(field, run) || IS(field, lane) || \
     IS(field, duration) || IS(field, category) ||                                              \
     (IS(field, tid) && !event_starts_on_gpu(event->type)))

#define HAS_text(field) info_index_is_given(event->field)
#define HAS_s32(field) (event->field != EVENT_UNKNOWN)
#define HAS_s64(field) (event->field != EVENT_UNKNOWN || IS(field, change_bytes))
#define HAS_u32(field) true
#define HAS_u64(field) (event->field || !(IS(field, correlation_id) || IS(field, parent_id)))
#define HAS_hex(field) event->field

/* A viewer would round what does not fit a double, so that is written as a text. */
static char *put_count(char *at, uint64_t count)
{
    if (count >> 53 == 0)
        return json_put_count(at, count);
    return json_put_literal(json_put_count(json_put_literal(at, "\""), count), "\"");
}

static char *put_number(char *at, int64_t number)
{
    return number < 0 ? json_put_number(at, number) : put_count(at, (uint64_t)number);
}

#define PUT_text json_text_put
#define PUT_s32 json_put_number
#define PUT_s64 put_number
#define PUT_u32 json_put_count
#define PUT_u64 put_count
#define PUT_hex json_put_address

#define PUT(type, field)                       \
    if (!IS_SHOWN(field) && HAS_##type(field)) \
        at = PUT_##type(json_put_literal(at, ",\"" #field "\":"), event->field);

#define PUTTER(layout)                                             \
    static char *put_##layout(char *at, const struct event *event) \
    {                                                              \
        FIELDS_##layout(PUT) return at;                            \
    }

/* NOLINTBEGIN(readability-function-cognitive-complexity,misc-redundant-expression) */
PUTTER(call_start)
PUTTER(kernel_start)
PUTTER(copy_start)
PUTTER(allocation_start)
PUTTER(instant)
PUTTER(analysis_start)
/* NOLINTEND(readability-function-cognitive-complexity,misc-redundant-expression) */

char *event_args_put(char *at, const struct event *event)
{
    static char *(*const putters[LAYOUT_COUNT])(char *, const struct event *) = {
        [LAYOUT_call_start] = put_call_start, [LAYOUT_kernel_start] = put_kernel_start,
        [LAYOUT_copy_start] = put_copy_start, [LAYOUT_allocation_start] = put_allocation_start,
        [LAYOUT_instant] = put_instant,       [LAYOUT_analysis_start] = put_analysis_start,
    };
    at = put_count(json_put_literal(at, "\"id\":"), event->id);
    return putters[event_classes[event->type].layout](at, event);
}
