#include "replay/input/rocprofv3/rocprofv3_record.h"

#include <inttypes.h>
#include <math.h>

#include "replay/base/text.h"
#include "replay/input/name_inference.h"
#include "replay/model/category.h"

#define KFD_PREFIX "ROCPROFILER_"

/* The spaces of link keys, and what a link holds in each. */
enum {
    CALL_BY_CORRELATION,    /* Its thread, for work that names none. */
    MESSAGE_BY_CORRELATION, /* A marker's text. */
    KERNEL_BY_CORRELATION,  /* Its start, for the counters of ROCm 6.2, which have no time. */
    KERNEL_BY_DISPATCH,     /* Nothing: the kernel was traced, so its counters need not stand in. */
};

static const char *name_of(struct event_writer *writer, const char *text)
{
    return text && *text ? event_writer_string(writer, text) : "";
}

static struct event *begin(struct rocprofv3_mapper *mapper, enum event_type type,
                           const struct rocprofv3_record *record)
{
    struct event_writer *writer = mapper->writer;
    struct event *event = event_writer_begin(writer, type, record->start, record->end);
    event->id = ++mapper->events;
    event->name = name_of(writer, record->name);
    event->category = name_of(writer, record->category);
    event->pid = record->pid > 0 && record->pid <= INT32_MAX ? (int32_t)record->pid : EVENT_UNKNOWN;
    event->tid = record->tid > 0 ? record->tid : EVENT_UNKNOWN;
    event->correlation_id = record->correlation_id;
    event->parent_id = record->parent_id;
    event->agent = record->agent.number;
    event->queue_id = record->queue_id;
    event->stream_id = record->stream_id;
    if (record->args)
        g_string_append_len(writer->args, record->args->str, (gssize)record->args->len);
    return event;
}

static int store_call(struct rocprofv3_mapper *mapper, const struct rocprofv3_record *record)
{
    struct event_writer *writer = mapper->writer;
    enum channel channel = category_channel(record->category ? record->category : "");
    enum event_type type = event_start_in(channel);
    bool is_instant =
        record->start == record->end && (channel == CHANNEL_marker || channel == CHANNEL_kfd);
    struct event *event = begin(mapper, is_instant ? event_instant_of(type) : type, record);
    /* As in a database: the driver's events are on no thread, and their names have no prefix. */
    if (channel == CHANNEL_kfd) {
        event->tid = EVENT_UNKNOWN;
        if (g_str_has_prefix(event->name, KFD_PREFIX))
            event->name = event_writer_string(writer, record->name + strlen(KFD_PREFIX));
    }
    if (record->agent.number != EVENT_UNKNOWN)
        g_string_append_printf(event_writer_argument(writer, "agent"), "%d", event->agent);
    /* What happens in a GPU's queue, such as a wait for an event, takes no time from a thread. */
    if (record->queue_id != EVENT_UNKNOWN) {
        g_string_append_printf(event_writer_argument(writer, "queue_id"), "%" PRId64,
                               event->queue_id);
        event->tid = EVENT_UNKNOWN;
    }
    if (record->has_message)
        return event_writer_defer(
            writer, (struct link_key){MESSAGE_BY_CORRELATION, event->correlation_id}, NULL, 0);
    if (mapper->links_calls && event->correlation_id && event->tid != EVENT_UNKNOWN &&
        event_writer_link(writer, (struct link_key){CALL_BY_CORRELATION, event->correlation_id},
                          &event->tid, sizeof event->tid) < 0)
        return -1;
    return event_writer_store(writer);
}

static int store_work(struct rocprofv3_mapper *mapper)
{
    const struct event *event = &mapper->writer->event;
    if (!mapper->links_calls || event->tid != EVENT_UNKNOWN)
        return event_writer_store(mapper->writer);
    return event_writer_defer(
        mapper->writer, (struct link_key){CALL_BY_CORRELATION, event->correlation_id}, NULL, 0);
}

static void begin_kernel(struct rocprofv3_mapper *mapper, const struct rocprofv3_record *record)
{
    struct event *event = begin(mapper, EVENT_rocm_gpu_kernel_dispatch_start, record);
    event->category = name_of(mapper->writer, "KERNEL_DISPATCH");
    event->region_name = name_of(mapper->writer, record->region_name);
    event->dispatch_id = record->dispatch_id;
    event->kernel_id = record->kernel_id;
    event->private_segment_size = record->private_segment_size;
    event->group_segment_size = record->group_segment_size;
    event_set_launch_size(event, record->grid, record->workgroup);
}

static int store_kernel(struct rocprofv3_mapper *mapper, const struct rocprofv3_record *record)
{
    struct link_key by_correlation = {KERNEL_BY_CORRELATION, record->correlation_id};
    struct link_key by_dispatch = {KERNEL_BY_DISPATCH, (uint64_t)record->dispatch_id};
    if (mapper->has_counters && (event_writer_link(mapper->writer, by_correlation, &record->start,
                                                   sizeof record->start) < 0 ||
                                 event_writer_link(mapper->writer, by_dispatch, NULL, 0) < 0))
        return -1;
    begin_kernel(mapper, record);
    return store_work(mapper);
}

/* A copy belongs to a GPU: the one that it fills, or else the one that it reads. */
static int store_copy(struct rocprofv3_mapper *mapper, const struct rocprofv3_record *record)
{
    struct event *event = begin(mapper, EVENT_rocm_gpu_memory_copy_start, record);
    infer_set_ends(event, infer_direction(event->name));
    event->src_agent = record->source.number;
    event->dst_agent = record->agent.number;
    if (*record->source.type)
        event->src_agent_type = record->source.type;
    if (*record->agent.type)
        event->dst_agent_type = record->agent.type;
    event->agent = g_str_equal(event->dst_agent_type, "GPU")   ? event->dst_agent
                   : g_str_equal(event->src_agent_type, "GPU") ? event->src_agent
                                                               : EVENT_UNKNOWN;
    event->size = record->size;
    event->src_address = record->source_address;
    event->dst_address = record->address;
    return store_work(mapper);
}

/* The name is one such as "MEMORY_ALLOCATION_VMEM_FREE" or "SCRATCH_MEMORY_ALLOC". */
static int store_allocation(struct rocprofv3_mapper *mapper, const struct rocprofv3_record *record)
{
    const char *name = record->name ? record->name : "";
    bool is_scratch = strstr(name, "SCRATCH") || g_strcmp0(record->category, "SCRATCH_MEMORY") == 0;
    struct event *event = begin(mapper,
                                is_scratch ? EVENT_rocm_memory_scratch_memory_start
                                           : EVENT_rocm_memory_memory_allocation_start,
                                record);
    bool is_free = strstr(name, "FREE");
    const char *operation = is_free ? "FREE" : strstr(name, "RECLAIM") ? "RECLAIM" : "ALLOC";
    event->name = event->operation = name_of(mapper->writer, operation);
    event->level = is_scratch ? "SCRATCH" : strstr(name, "VMEM") ? "VIRTUAL" : "REAL";
    event->agent_type = record->agent.type;
    event->address = record->address;
    event->size = record->size;
    /* The agent of a free is not recorded, though ROCm 6.4 writes 0 there. */
    if (is_free && !is_scratch) {
        event->agent = EVENT_UNKNOWN;
        event->agent_type = "";
    }
    return store_work(mapper);
}

/* Counters can be collected without tracing kernels. Their rows then give the kernels too. */
static int store_counter(struct rocprofv3_mapper *mapper, const struct rocprofv3_record *record)
{
    struct event_writer *writer = mapper->writer;
    if (isnan(record->value))
        return event_writer_reject(writer, record->table, REJECTED_no_value, record->row);
    if (record->start && record->dispatch_id > 0 &&
        record->dispatch_id != mapper->last_dispatch_id) {
        mapper->last_dispatch_id = record->dispatch_id;
        begin_kernel(mapper, record);
        if (event_writer_defer(writer,
                               (struct link_key){KERNEL_BY_DISPATCH, (uint64_t)record->dispatch_id},
                               &record->dispatch_id, sizeof record->dispatch_id) < 0)
            return -1;
    }
    struct event *event = begin(mapper, EVENT_rocm_metric_counter, record);
    event->name = name_of(writer, record->counter_name);
    event->value = record->value;
    event->counter_id = record->counter_id;
    event->agent_type = "GPU";
    event->dispatch_id = record->dispatch_id;
    if (record->start)
        return event_writer_store(writer);
    mapper->counter_table = g_intern_string(record->table);
    return event_writer_defer(writer,
                              (struct link_key){KERNEL_BY_CORRELATION, record->correlation_id},
                              &record->row, sizeof record->row);
}

int rocprofv3_store(struct rocprofv3_mapper *mapper, const struct rocprofv3_record *record)
{
    bool takes_kernel_time = record->kind == ROCPROFV3_COUNTER && !record->start && !record->end;
    if (!takes_kernel_time && !times_are_sound(record->start, record->end))
        return event_writer_reject(mapper->writer, record->table,
                                   times_flaw(record->start, record->end), record->row);
    switch (record->kind) {
    case ROCPROFV3_CALL:
        return store_call(mapper, record);
    case ROCPROFV3_KERNEL:
        return store_kernel(mapper, record);
    case ROCPROFV3_COPY:
        return store_copy(mapper, record);
    case ROCPROFV3_ALLOCATION:
        return store_allocation(mapper, record);
    case ROCPROFV3_COUNTER:
        return store_counter(mapper, record);
    default:
        begin(mapper, EVENT_rocm_metric_sample, record);
        return event_writer_store(mapper->writer);
    }
}

int rocprofv3_add_message(struct rocprofv3_mapper *mapper, uint64_t correlation_id,
                          const char *text, size_t size)
{
    char clean[EVENT_NAME_MAX + 1];
    read_stats_note_text(mapper->writer->stats, text_clean(clean, EVENT_NAME_MAX, text, size));
    return event_writer_link(mapper->writer,
                             (struct link_key){MESSAGE_BY_CORRELATION, correlation_id}, clean,
                             strlen(clean));
}

static int complete(void *context, const void *link, const void *attachment)
{
    struct rocprofv3_mapper *mapper = context;
    struct event *event = &mapper->writer->event;
    const int64_t *linked = link;
    const int64_t *attached = attachment;
    if (event->type == EVENT_rocm_metric_counter) {
        if (!linked)
            return event_writer_reject(mapper->writer, mapper->counter_table, REJECTED_no_owner,
                                       *attached);
        event->time = (uint64_t)*linked;
    } else if (attached) {
        if (link || *attached == mapper->last_dispatch_id)
            return 0;
        mapper->last_dispatch_id = *attached;
    } else if (link && event_classes[event->type].channel == CHANNEL_marker) {
        event->name = link;
    } else if (linked) {
        event->tid = *linked;
    }
    return event_writer_store(mapper->writer);
}

int rocprofv3_join(struct rocprofv3_mapper *mapper)
{
    mapper->last_dispatch_id = 0;
    int status = event_writer_join(mapper->writer, complete, mapper);
    mapper->last_dispatch_id = 0;
    return status;
}
