#include "replay/input/event_sink.h"

#include "replay/base/text.h"
#include "replay/model/kernel_names.h"
#include "replay/sort/alloc_tracker.h"
#include "replay/sort/event_codec.h"
#include "replay/sort/sorter_pass.h"
#include "replay/sort/timeline.h"

struct event_sink *event_sink_create(const struct sink_config *config, unsigned worker)
{
    struct event_sink *sink = g_new0(struct event_sink, 1);
    sink->config = config;
    sink->worker = worker;
    sink->drops_rows = config->filter->drops_rows || config->window.last_ns != UINT64_MAX;
    sink->short_names = g_hash_table_new(NULL, NULL);
    sink->events = sort_writer_create();
    sink->allocations = sort_writer_create();
    return sink;
}

void event_sink_destroy(struct event_sink *sink)
{
    read_stats_clear(&sink->stats);
    sort_writer_destroy(sink->allocations);
    sort_writer_destroy(sink->events);
    g_hash_table_destroy(sink->short_names);
    g_free(sink);
}

void event_sink_begin(struct event_sink *sink, unsigned task)
{
    g_assert(task < EVENT_SINK_TASKS_MAX);
    sort_writer_begin(sink->events, sink->config->events, sink->first_part + task);
    sort_writer_begin(sink->allocations, sink->config->allocations, sink->first_part + task);
}

int event_sink_end(struct event_sink *sink, struct error *error)
{
    return sort_writer_flush(sink->events, error) < 0 ? -1
                                                      : sort_writer_flush(sink->allocations, error);
}

int event_sink_refuse_faults(const struct event_sink *sink, struct error *error)
{
    if (sink->first_failed && uatomic_read(sink->first_failed) < sink->task)
        return fail(error, "an earlier task has failed");
    return read_stats_refuse_faults(&sink->stats, error);
}

static bool keeps_name(struct event_sink *sink, const char *name)
{
    if (!string_pool_holds(sink->config->pool, name))
        return filter_keeps_name(sink->config->filter, name);
    size_t slot = (uintptr_t)name / STRING_POOL_LEAST_CHARGE % EVENT_SINK_NAME_CACHE;
    if (sink->name_cache[slot].name != name) {
        sink->name_cache[slot].name = name;
        sink->name_cache[slot].is_kept = filter_keeps_name(sink->config->filter, name);
    }
    return sink->name_cache[slot].is_kept;
}

G_GNUC_NO_INLINE static bool keeps(struct event_sink *sink, const struct event *event)
{
    const struct sink_config *config = sink->config;
    bool has_fields = filter_keeps_fields(config->filter, event);
    return keeps_name(sink, event->name) && has_fields &&
           window_meets(&config->window, event->time, event_last_ns(event));
}

G_GNUC_NO_INLINE static const char *short_name_of(struct event_sink *sink, const char *name)
{
    const char *known = g_hash_table_lookup(sink->short_names, name);
    if (known)
        return known;
    g_autofree char *brief = kernel_name_brief(name);
    text_clean(sink->short_name, sizeof sink->short_name - 1, brief, strlen(brief));
    if (!string_pool_holds(sink->config->pool, name))
        return sink->short_name;
    known = string_pool_add(sink->config->pool, sink->short_name);
    g_hash_table_insert(sink->short_names, (char *)name, (char *)known);
    return known ? known : sink->short_name;
}

static inline bool is_call_or_sample(const struct event *event)
{
    enum layout layout = event_classes[event->type].layout;
    return layout == LAYOUT_call_start || layout == LAYOUT_instant ||
           layout == LAYOUT_counter_value;
}

static inline int admit(struct event_sink *sink, struct event *event, struct error *error)
{
    const struct sink_config *config = sink->config;
    enum channel channel = event_classes[event->type].channel;
    if (event->time) {
        if (sink->drops_rows &&
            !(config->is_by_channel ? filter_keeps_channel(config->filter, channel)
                                    : keeps(sink, event))) {
            sink->stats.filtered++;
            window_widen(&sink->stats.extent, event->time, event_last_ns(event));
            return 0;
        }
        if (config->filter->drops_args)
            filter_strip(event);
    }
    if (event->type == EVENT_rocm_gpu_kernel_dispatch_start) {
        event->short_name = config->wants_short_names ? short_name_of(sink, event->name) : "";
        event->collective = event->collective ? event->collective : "";
    } else if (event->type == EVENT_rocm_info_run) {
        event->rank = sink->rank;
    }
    read_stats_count(&sink->stats, event);
    if (config->prescan && (!config->events || event->time)) {
        config->prescan(config->context, sink->worker, event);
        if (is_call_or_sample(event))
            return 0;
    }
    if (!config->events || config->unstored_channels >> channel & 1)
        return 0;
    if (config->groups_channels)
        sort_writer_choose_bucket(sink->events, channel_group_of(channel));
    return timeline_store(sink->events, event, config->pool, error);
}

int event_sink_take(struct event_sink *sink, struct event *event, struct error *error)
{
    struct event moved;
    if (G_UNLIKELY(sink->lead_ns) && event->time) {
        moved = *event;
        moved.time += (uint64_t)sink->lead_ns;
        event = &moved;
    }
    if (event_classes[event->type].layout == LAYOUT_allocation_start && sink->config->events)
        return timeline_store(sink->allocations, event, sink->config->pool, error);
    return admit(sink, event, error);
}

int event_sink_store_allocations(struct event_sink *sink, struct progress *progress,
                                 struct error *error)
{
    const struct sink_config *config = sink->config;
    g_auto(sorter_pass) pass = pass_begin(config->allocations, "totalling", progress);
    struct alloc_tracker *tracker = alloc_tracker_create();
    g_autofree char *room = g_malloc(EVENT_SIZE_MAX);
    sort_writer_begin(sink->events, config->events, UINT32_MAX);

    const struct record *record;
    int status;
    while ((status = pass_next(&pass, &record, error)) > 0) {
        struct event event = {.time = record->key.major};
        event_codec_decode(record->bytes, &event, config->pool, room);
        alloc_tracker_add(tracker, &event);
        if (admit(sink, &event, error) < 0) {
            status = -1;
            break;
        }
    }
    alloc_tracker_destroy(tracker);
    return status < 0 ? -1 : sort_writer_flush(sink->events, error);
}
