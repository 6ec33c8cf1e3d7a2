#include "replay/input/intake.h"

#include "replay/order/codec.h"
#include "replay/order/ledger.h"
#include "replay/order/pass.h"
#include "replay/order/timeline.h"

struct intake *intake_create(const struct sink *sink, unsigned worker)
{
    struct intake *intake = g_new0(struct intake, 1);
    intake->sink = sink;
    intake->worker = worker;
    intake->drops_rows = sink->filter->drops_rows || sink->window.last_ns != UINT64_MAX;
    intake->events = feed_create();
    intake->allocations = feed_create();
    return intake;
}

void intake_destroy(struct intake *intake)
{
    census_clear(&intake->census);
    feed_destroy(intake->allocations);
    feed_destroy(intake->events);
    g_free(intake);
}

void intake_begin(struct intake *intake, unsigned task)
{
    g_assert(task < INTAKE_TASKS_MAX);
    feed_begin(intake->events, intake->sink->events, intake->first_part + task);
    feed_begin(intake->allocations, intake->sink->allocations, intake->first_part + task);
}

int intake_end(struct intake *intake, struct error *error)
{
    return feed_flush(intake->events, error) < 0 ? -1 : feed_flush(intake->allocations, error);
}

int intake_refuse_faults(const struct intake *intake, struct error *error)
{
    if (intake->first_failed && uatomic_read(intake->first_failed) < intake->task)
        return fail(error, "an earlier task has failed");
    return census_refuse_faults(&intake->census, error);
}

static bool keeps_name(struct intake *intake, const char *name)
{
    if (!pool_holds(intake->sink->pool, name))
        return filter_keeps_name(intake->sink->filter, name);
    size_t slot = (uintptr_t)name / POOL_LEAST_CHARGE % INTAKE_VERDICTS;
    if (intake->verdicts[slot].name != name) {
        intake->verdicts[slot].name = name;
        intake->verdicts[slot].is_kept = filter_keeps_name(intake->sink->filter, name);
    }
    return intake->verdicts[slot].is_kept;
}

static bool keeps(struct intake *intake, const struct event *event)
{
    const struct sink *sink = intake->sink;
    bool has_fields = filter_keeps_fields(sink->filter, event);
    return keeps_name(intake, event->name) && has_fields &&
           window_meets(&sink->window, event->time, event_last_ns(event));
}

static inline int admit(struct intake *intake, struct event *event, struct error *error)
{
    const struct sink *sink = intake->sink;
    if (event->time) {
        if (G_UNLIKELY(intake->drops_rows) && !keeps(intake, event)) {
            intake->census.filtered++;
            window_widen(&intake->census.extent, event->time, event_last_ns(event));
            return 0;
        }
        if (G_UNLIKELY(sink->filter->drops_args))
            filter_strip(event);
    }
    census_count(&intake->census, event);
    if (G_LIKELY(!sink->survey))
        return timeline_store(intake->events, event, sink->pool, error);
    sink->survey(sink->context, intake->worker, event);
    return 0;
}

int intake_take(struct intake *intake, struct event *event, struct error *error)
{
    struct event moved;
    if (G_UNLIKELY(intake->lead_ns) && event->time) {
        moved = *event;
        moved.time += (uint64_t)intake->lead_ns;
        event = &moved;
    }
    if (event_classes[event->type].layout == LAYOUT_allocation_start && !intake->sink->survey)
        return timeline_store(intake->allocations, event, intake->sink->pool, error);
    return admit(intake, event, error);
}

int intake_settle(struct intake *intake, struct progress *progress, struct error *error)
{
    const struct sink *sink = intake->sink;
    g_auto(sorter_pass) pass = pass_begin(sink->allocations, "totalling", progress);
    struct ledger *ledger = ledger_create();
    g_autofree char *room = g_malloc(EVENT_SIZE_MAX);
    feed_begin(intake->events, sink->events, UINT32_MAX);

    const struct record *record;
    int status;
    while ((status = pass_next(&pass, &record, error)) > 0) {
        struct event event = {.time = record->key.major};
        codec_decode(record->bytes, &event, sink->pool, room);
        ledger_enter(ledger, &event);
        if (admit(intake, &event, error) < 0) {
            status = -1;
            break;
        }
    }
    ledger_destroy(ledger);
    return status < 0 ? -1 : feed_flush(intake->events, error);
}
