#include "replay/input/rocpd/rocpd_events.h"

#include <math.h>

#include "replay/input/rocpd/event_details.h"

/* The minor parts of keys. Those of neighbouring rows are close, which keeps sorted keys short. */
#define MINOR_AFTER_ARGUMENTS ((uint64_t)1 << 14)
#define MINOR_OF_SAMPLE(id) \
    (MINOR_AFTER_ARGUMENTS + TABLE_sample + 2 * ((uint64_t)(id) % ((uint64_t)1 << 62)))

uint32_t rocpd_key_values(enum rocpd_kind kind)
{
    static const uint32_t minors[ROCPD_KIND_COUNT] = {
        [TABLE_arg] = DB_BIT(arg_row, position),
        [TABLE_call_stack] = DB_BIT(call_stack_row, depth),
        [TABLE_sample] = DB_BIT(sample_row, id),
        [TABLE_pmc_event] = DB_BIT(pmc_event_row, sample_id),
    };
    return DB_BIT(span_row, event_id) | minors[kind];
}

void rocpd_join_key(const struct db_table *table, const void *values, struct sort_key *key)
{
    const union rocpd_row *row = values;
    *key =
        (struct sort_key){0, (uint64_t)row->values[0].number, MINOR_AFTER_ARGUMENTS + table->kind};
    if (table->kind == TABLE_event) {
        key->minor = 0;
    } else if (table->kind == TABLE_arg || table->kind == TABLE_call_stack) {
        int64_t order =
            (table->kind == TABLE_arg ? row->arg.position : row->call_stack.depth).number;
        key->minor = 1 + (uint64_t)CLAMP(order, 0, (int64_t)MINOR_AFTER_ARGUMENTS - 1);
    } else if (table->kind == TABLE_sample) {
        key->minor = MINOR_OF_SAMPLE(row->sample.id.number);
    } else if (table->kind == TABLE_pmc_event) {
        /* A value that names its sample directly follows it. */
        int64_t sample = row->pmc_event.sample_id.number;
        key->minor = sample == DB_NULL ? UINT64_MAX : MINOR_OF_SAMPLE(sample) + 1;
    }
}

/* The timed row that gives a counter value its time. */
struct counter_owner {
    uint64_t time; /* 0 if there is none. */
    int32_t pid;
    int64_t tid;
    int64_t sample_id;
};

struct rocpd_join {
    struct rocpd_load with;
    struct db_worker *worker;
    struct read_stats *stats;
    struct string_cache strings, categories, kernels;
    bool only_measures_samples; /* Only the run's extent needs those that cannot be calls. */

    /* The current event. */
    struct event_details details;
    struct {
        uint64_t rows;
        int64_t first_id;
    } annotations[TABLE_line_info + 1];
    bool has_timed_row;
    struct counter_owner interval, sample;
    int64_t dispatch_id;
    const struct catalog_agent *dispatch_agent;

    /* The current row. */
    const struct db_table *table;
    const union rocpd_row *row;
    struct window times;
    struct event event;
    GString *pairs; /* Owned: arguments that are made from columns. */
    char operation[EVENT_NAME_MAX + 1], level[EVENT_NAME_MAX + 1], extdata[EVENT_TEXT_MAX + 1];
};

static const struct catalog_agent *agent_of(struct rocpd_join *join, const struct db_value *key)
{
    return catalog_agent(join->with.catalog, key, join->stats);
}

/* Every joined row but an event has its id second. */
static int reject(struct rocpd_join *join, enum rejection_reason reason)
{
    read_stats_reject(join->stats, join->table->label, reason, join->row->span.id.number);
    return 0;
}

static int store(struct rocpd_join *join)
{
    return event_sink_take(join->worker->sink, &join->event, join->worker->error);
}

/* rocprofiler-systems times its own records with CLOCK_MONOTONIC, and ROCm's with BOOTTIME. */
static bool counts_monotonic(const struct rocpd_join *join)
{
    const char *category = join->details.category;
    enum rocpd_kind kind = join->table->kind;
    return join->with.catalog->origin.has_two_clocks &&
           (kind == TABLE_region || kind == TABLE_sample) && g_ascii_islower(*category) &&
           !g_str_has_prefix(category, "rocm");
}

/* Fills in what all intervals and instants have, and returns the row as an owner of counters. */
static struct counter_owner begin_timed(struct rocpd_join *join, const struct db_value *pid,
                                        const struct db_value *tid, const struct db_value *others)
{
    struct read_stats *stats = join->stats;
    struct event_details *details = &join->details;
    struct event *event = &join->event;
    int64_t event_id = join->row->span.event_id.number;
    if (G_UNLIKELY(!details->has_event_row) && event_id != DB_NULL && !join->with.skips_event_rows)
        stats->remarks[REMARK_unknown_event] +=
            !join->with.pushdown || !pushdown_drops(join->with.pushdown, event_id);
    event->time = join->times.first_ns;
    if (G_UNLIKELY(join->with.load->boottime_lead_ns) && counts_monotonic(join))
        event->time += (uint64_t)join->with.load->boottime_lead_ns;
    event->id = (uint64_t)join->row->span.id.number + join->table->id_shift;
    event->pid = catalog_pid(join->with.catalog, pid, stats);
    event->tid = catalog_tid(join->with.catalog, tid, stats);
    event->category = details->category;
    event->correlation_id = details->correlation_id;
    event->parent_id = details->parent_id;
    event->args = details_arguments(details, others);
    event->extdata = details->extdata;
    return (struct counter_owner){event->time, event->pid, event->tid, join->row->span.id.number};
}

static void begin_interval(struct rocpd_join *join, const struct db_value *others)
{
    join->interval = begin_timed(join, &join->row->span.pid, &join->row->span.tid, others);
    join->event.duration = join->times.last_ns - join->times.first_ns;
}

static int store_call(struct rocpd_join *join, enum event_type type, const char *name)
{
    details_end_frames(&join->details);
    join->event.type = type;
    join->event.name = join->details.message[0] ? join->details.message : name;
    join->event.call_stack = join->details.call_stack;
    join->event.line_info = join->details.line_info;
    return store(join);
}

static enum event_type start_of_call(const struct rocpd_join *join, const struct db_string *name)
{
    bool name_decides = join->details.is_family && name->library->channel != CHANNEL_region;
    return event_start_in(name_decides ? name->library->channel : join->details.channel);
}

static int take_region(struct rocpd_join *join)
{
    begin_interval(join, NULL);
    /* The driver's records belong to a process, whose pid the profiler stores as their thread. */
    if (G_UNLIKELY(join->details.channel == CHANNEL_kfd) && join->event.tid == join->event.pid)
        join->event.tid = join->interval.tid = EVENT_UNKNOWN;
    const struct db_string *name = string_cache_use(&join->strings, &join->row->region.name_id);
    return store_call(join, start_of_call(join, name), name->text);
}

static int store_other(struct rocpd_join *join, enum event_type type,
                       const struct db_value *name_id)
{
    const char *name = string_cache_use(&join->strings, name_id)->text;
    if (!*join->event.category)
        join->event.category = join->table->label;
    return store_call(join, type, *name ? name : join->table->label);
}

static void add_pair(struct rocpd_join *join, const char *name, int64_t number)
{
    db_append_pair(join->pairs, name, &(struct db_value){.number = number}, DB_INTEGER);
}

static struct db_value end_pairs(struct rocpd_join *join, const char *more, size_t size)
{
    if (size)
        g_string_append_len(g_string_append(join->pairs, join->pairs->len ? ", " : ""), more,
                            (gssize)size);
    return (struct db_value){.size = join->pairs->len, .text = join->pairs->str};
}

/*
 * A HIP event's wait is on the GPU, and a graph launch repeats the time of its call. Neither takes
 * any of a thread's time, so the thread is only named in the arguments.
 */
static int take_gpu_interval(struct rocpd_join *join)
{
    const struct gpu_interval_row *row = &join->row->gpu_interval;
    begin_interval(join, NULL);
    g_string_truncate(join->pairs, 0);
    add_pair(join, "agent", agent_of(join, &row->agent_id)->number);
    add_pair(join, "queue_id", row->queue_id.number);
    add_pair(join, "stream_id", row->stream_id.number);
    add_pair(join, "tid", join->event.tid);
    struct db_value pairs = end_pairs(join, row->others.text, row->others.size);
    join->event.args = details_arguments(&join->details, &pairs);
    join->event.tid = join->interval.tid = EVENT_UNKNOWN;
    return store_other(join, EVENT_rocm_api_region_start, &row->name_id);
}

static int take_other_interval(struct rocpd_join *join)
{
    begin_interval(join, &join->row->other_interval.others);
    return store_other(join, EVENT_rocm_api_region_start, &join->row->other_interval.name_id);
}

static int take_other_instant(struct rocpd_join *join)
{
    const struct other_instant_row *row = &join->row->other_instant;
    join->sample = begin_timed(join, &row->pid, &row->tid, &row->others);
    join->sample.sample_id = DB_NULL;
    return store_other(join, EVENT_rocm_api_region_instant, &row->name_id);
}

static void set_device(struct event *event, int32_t agent, const struct db_value *queue,
                       const struct db_value *stream)
{
    event->agent = agent;
    event->queue_id = db_number_or(queue, EVENT_UNKNOWN);
    event->stream_id = db_number_or(stream, EVENT_UNKNOWN);
}

static int take_kernel(struct rocpd_join *join)
{
    const struct kernel_dispatch_row *row = &join->row->kernel_dispatch;
    struct event *event = &join->event;
    begin_interval(join, &row->others);
    join->dispatch_agent = agent_of(join, &row->agent_id);
    join->dispatch_id = db_number_or(&row->dispatch_id, EVENT_UNKNOWN);
    set_device(event, join->dispatch_agent->number, &row->queue_id, &row->stream_id);
    event->type = EVENT_rocm_gpu_kernel_dispatch_start;
    event->name = string_cache_use(&join->kernels, &row->kernel_id)->text;
    event->region_name = string_cache_use(&join->strings, &row->region_name_id)->text;
    event->dispatch_id = join->dispatch_id;
    event->kernel_id = db_number_or(&row->kernel_id, EVENT_UNKNOWN);
    event->grid_size_x = (uint64_t)db_number_or(&row->grid_size_x, 0);
    event->grid_size_y = (uint64_t)db_number_or(&row->grid_size_y, 0);
    event->grid_size_z = (uint64_t)db_number_or(&row->grid_size_z, 0);
    event->workgroup_size_x = (uint32_t)db_number_or(&row->workgroup_size_x, 0);
    event->workgroup_size_y = (uint32_t)db_number_or(&row->workgroup_size_y, 0);
    event->workgroup_size_z = (uint32_t)db_number_or(&row->workgroup_size_z, 0);
    event->private_segment_size = (uint32_t)db_number_or(&row->private_segment_size, 0);
    event->group_segment_size = (uint32_t)db_number_or(&row->group_segment_size, 0);
    return store(join);
}

/* A copy belongs to a GPU: the one that it fills, or else the one that it reads. */
static int32_t gpu_of_copy(const struct rocpd_join *join, const struct catalog_agent *source,
                           const struct catalog_agent *target)
{
    if (strcmp(target->type, "GPU") == 0)
        return target->number;
    if (strcmp(source->type, "GPU") == 0)
        return source->number;
    /* rocprofiler-systems can store the target at both ends. A stream may read any GPU's memory. */
    bool lacks_source = source == target && infer_direction(join->event.name) == DEVICE_TO_HOST;
    return lacks_source ? catalog_only_gpu(join->with.catalog) : EVENT_UNKNOWN;
}

static int take_copy(struct rocpd_join *join)
{
    const struct memory_copy_row *row = &join->row->memory_copy;
    struct event *event = &join->event;
    begin_interval(join, &row->others);
    const struct catalog_agent *source = agent_of(join, &row->src_agent_id);
    const struct catalog_agent *target = agent_of(join, &row->dst_agent_id);
    event->type = EVENT_rocm_gpu_memory_copy_start;
    event->name = string_cache_use(&join->strings, &row->name_id)->text;
    set_device(event, gpu_of_copy(join, source, target), &row->queue_id, &row->stream_id);
    event->region_name = string_cache_use(&join->strings, &row->region_name_id)->text;
    event->size = (uint64_t)db_number_or(&row->size, 0);
    event->src_agent = source->number;
    event->src_agent_type = source->type;
    event->src_address = (uint64_t)db_number_or(&row->src_address, 0);
    event->dst_agent = target->number;
    event->dst_agent_type = target->type;
    event->dst_address = (uint64_t)db_number_or(&row->dst_address, 0);
    return store(join);
}

static int take_allocation(struct rocpd_join *join)
{
    const struct memory_allocate_row *row = &join->row->memory_allocate;
    struct event *event = &join->event;
    begin_interval(join, &row->others);
    const struct catalog_agent *agent = agent_of(join, &row->agent_id);
    set_device(event, agent->number, &row->queue_id, &row->stream_id);
    event->agent_type = agent->type;
    event->name = event->operation =
        db_clean_text(join->operation, EVENT_NAME_MAX, &row->type, join->stats);
    event->level = db_clean_text(join->level, EVENT_NAME_MAX, &row->level, join->stats);
    event->type = strcmp(event->level, "SCRATCH") == 0 ? EVENT_rocm_memory_scratch_memory_start
                                                       : EVENT_rocm_memory_memory_allocation_start;
    event->address = (uint64_t)db_number_or(&row->address, 0);
    event->size = (uint64_t)db_number_or(&row->size, 0);
    event->change_bytes = 0;
    event->total_bytes = 0;
    if (!*event->extdata)
        event->extdata = db_clean_text(join->extdata, EVENT_TEXT_MAX, &row->extdata, join->stats);
    return store(join);
}

static int take_sample(struct rocpd_join *join)
{
    if (join->only_measures_samples && join->details.channel == CHANNEL_region) {
        join->sample.time = join->times.first_ns;
        window_widen(&join->stats->extent, join->times.first_ns, join->times.first_ns);
        return 0;
    }
    const struct track_row *track = catalog_track(join->with.catalog, join->row, join->stats);
    join->sample = begin_timed(join, &track->pid, &track->tid, NULL);

    /* rocprofv3 stores a mark, or any call of no length, on a track named after its category. */
    const struct db_value *own_name = &join->row->sample.name_id;
    const struct db_string *name =
        string_cache_use(&join->strings, own_name->number == DB_NULL ? &track->name_id : own_name);
    bool is_call = join->details.channel != CHANNEL_region ||
                   (join->with.catalog->keys_are_os_ids && *name->text &&
                    strcmp(name->text, join->details.category) == 0);
    return store_call(
        join, is_call ? event_instant_of(start_of_call(join, name)) : EVENT_rocm_metric_sample,
        name->text);
}

static int take_counter(struct rocpd_join *join)
{
    static const struct catalog_counter no_counter = {{.number = DB_NULL}, "", ""};
    const struct pmc_event_row *row = &join->row->pmc_event;
    bool names_sample = row->sample_id.number != DB_NULL;
    const struct counter_owner *owner =
        join->interval.time && !names_sample ? &join->interval : &join->sample;
    if (!owner->time || row->event_id.number == DB_NULL ||
        (names_sample && owner->sample_id != row->sample_id.number))
        return reject(join, REJECTED_no_owner);
    if (isnan(row->value.real))
        return reject(join, REJECTED_no_value);

    const struct catalog_counter *counter =
        id_map_find(&join->with.catalog->counters, row->pmc_id.number);
    join->stats->remarks[REMARK_unknown_name] += !counter;
    counter = counter ? counter : &no_counter;
    /* GPUs of one model can share a counter's row, so a kernel knows better where it ran. */
    const struct catalog_agent *agent =
        join->dispatch_agent ? join->dispatch_agent : agent_of(join, &counter->agent_id);

    struct event *event = &join->event;
    event->type = EVENT_rocm_metric_counter;
    event->time = owner->time;
    event->pid = owner->pid;
    event->tid = owner->tid;
    event->id = (uint64_t)row->id.number;
    event->name = counter->name;
    event->value = row->value.real;
    event->counter_id = db_number_or(&row->pmc_id, EVENT_UNKNOWN);
    event->agent = agent->number;
    event->agent_type = agent->type;
    event->dispatch_id = join->dispatch_id;
    event->args = "";
    if (G_UNLIKELY(row->extdata.size || row->others.size || *counter->location)) {
        g_string_truncate(join->pairs, 0);
        add_pair(join, "replay_pass", details_replay_pass(&join->details, &row->extdata));
        end_pairs(join, counter->location,
                  join->details.drops_args ? 0 : strlen(counter->location));
        struct db_value pairs = end_pairs(join, row->others.text, row->others.size);
        event->args = db_clean_text(join->extdata, EVENT_TEXT_MAX, &pairs, join->stats);
    }
    return store(join);
}

static int take_event(struct rocpd_join *join)
{
    if (join->row->event.id.number == DB_NULL) {
        join->stats->remarks[REMARK_unused_event]++;
        return 0;
    }
    details_add_event(&join->details, &join->row->event, &join->categories);
    return 0;
}

static int take_annotation(struct rocpd_join *join)
{
    enum rocpd_kind kind = join->table->kind;
    if (join->row->arg.event_id.number == DB_NULL)
        return reject(join, REJECTED_no_owner);
    if (join->annotations[kind].rows++ == 0)
        join->annotations[kind].first_id = join->row->arg.id.number;
    details_annotate(&join->details, kind, join->row);
    return 0;
}

/* Rejects the annotations that no sound row has used, and makes ready for the next event. */
static void end_event(void *state)
{
    struct rocpd_join *join = state;
    struct event_details *details = &join->details;
    if (!join->interval.time && !join->sample.time) {
        for (enum rocpd_kind kind = TABLE_arg; rocpd_is_annotation(kind); kind++)
            read_stats_reject_many(join->stats, rocpd_specs[kind].name, REJECTED_no_owner,
                                   join->annotations[kind].first_id, join->annotations[kind].rows);
        join->stats->remarks[REMARK_unused_event] += details->has_event_row && !join->has_timed_row;
    }
    details_reset(details);
    for (enum rocpd_kind kind = TABLE_arg; rocpd_is_annotation(kind); kind++)
        join->annotations[kind].rows = 0;
    join->has_timed_row = false;
    join->interval.time = join->sample.time = 0;
    join->dispatch_id = EVENT_UNKNOWN;
    join->dispatch_agent = NULL;
}

static int take_row(void *state, const struct joined_row *row)
{
    static int (*const takers[])(struct rocpd_join *) = {
        [TABLE_event] = take_event,
        [TABLE_arg] = take_annotation,
        [TABLE_call_stack] = take_annotation,
        [TABLE_line_info] = take_annotation,
        [TABLE_region] = take_region,
        [TABLE_kernel_dispatch] = take_kernel,
        [TABLE_memory_copy] = take_copy,
        [TABLE_memory_allocate] = take_allocation,
        [TABLE_gpu_interval] = take_gpu_interval,
        [TABLE_other_interval] = take_other_interval,
        [TABLE_other_instant] = take_other_instant,
        [TABLE_sample] = take_sample,
        [TABLE_pmc_event] = take_counter,
    };
    struct rocpd_join *join = state;
    join->table = row->table;
    join->row = (const void *)row->values;
    if (row->table->start >= 0) {
        join->has_timed_row = true;
        if (!db_row_times(row->table, row->values, &join->times, join->stats))
            return 0;
    }
    return takers[row->table->kind](join);
}

static void *create_state(void *context, struct db_worker *worker)
{
    struct rocpd_join *join = g_new0(struct rocpd_join, 1);
    join->with = *(const struct rocpd_load *)context;
    const struct rocpd_run *run = join->with.catalog->run;
    struct string_pool *pool = join->with.catalog->pool;
    join->worker = worker;
    join->stats = join->details.stats = worker->stats;
    join->details.drops_args = join->with.load->filter->drops_args;
    join->details.catalog = join->with.catalog;
    const struct load *load = join->with.load;
    join->only_measures_samples = worker->sink->config->is_by_channel &&
                                  !filter_keeps_channel(load->filter, CHANNEL_sample) &&
                                  !filter_keeps_channel(load->filter, CHANNEL_counter) &&
                                  !load->boottime_lead_ns && !worker->sink->lead_ns &&
                                  !join->with.catalog->keys_are_os_ids;
    join->pairs = g_string_new(NULL);
    join->event.run = load->run;
    join->categories = rocpd_categories(run, worker, pool);
    join->strings = (struct string_cache){worker, pool, run->tables[TABLE_string],
                                          .texts = DB_BIT(string_row, string)};
    join->kernels = (struct string_cache){worker, pool, run->tables[TABLE_info_kernel_symbol],
                                          .texts = DB_BIT(info_kernel_symbol_row, kernel_name) |
                                                   DB_BIT(info_kernel_symbol_row, display_name)};
    return join;
}

static void destroy_state(void *state)
{
    struct rocpd_join *join = state;
    details_clear(&join->details);
    g_string_free(join->pairs, TRUE);
    string_cache_clear(&join->strings);
    string_cache_clear(&join->categories);
    string_cache_clear(&join->kernels);
    g_free(join);
}

const struct join_handler rocpd_join_handler = {create_state, destroy_state, take_row, end_event};
