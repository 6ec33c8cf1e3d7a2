#include "replay/input/rocpd/join.h"

#include <math.h>
#include <string.h>

#include "replay/base/text.h"
#include "replay/input/name_inference.h"
#include "replay/input/rocpd/details.h"
#include "replay/input/rocpd/parked.h"

/* The timed row that gives a counter value its time. */
struct owner {
    uint64_t time; /* 0 if there is none. */
    int32_t pid;
    int64_t tid;
    int64_t sample_id;
};

struct join {
    struct join_setting with;
    struct error *error;
    bool has_failed; /* Set by a name look-up; seen when the event is stored. */

    const struct catalog *catalog;
    struct names strings, categories, kernels;

    /* The event in hand. */
    struct sort_key key;
    struct details details;
    struct {
        uint64_t rows;
        int64_t first_id;
    } annotations[TABLE_line_info + 1];
    bool has_timed_row;
    struct owner interval, sample;
    int64_t dispatch_id;
    const struct agent *dispatch_agent;

    /* The row in hand. */
    const struct table *table;
    union row row;
    struct window times;
    struct event event;
    struct name_room name_room, region_name_room;
    char operation[EVENT_NAME_MAX + 1], level[EVENT_NAME_MAX + 1], extdata[EVENT_TEXT_MAX + 1];
};

static inline const struct name *name_of(struct join *join, struct names *names,
                                         const struct cell *id, struct name_room *room)
{
    static const struct name none = {.text = "", .library = CHANNEL_region};
    const struct name *name = names_find(names, id->number, room, join->error);
    if (G_UNLIKELY(!name)) {
        join->has_failed = true;
        return &none;
    }
    if (G_UNLIKELY(name->changes || name->is_missing)) {
        read_stats_note_text(join->with.stats, name->changes);
        join->with.stats->remarks[REMARK_unknown_name] += name->is_missing;
    }
    return name;
}

static const struct name *string_of(struct join *join, const struct cell *id)
{
    return name_of(join, &join->strings, id, &join->name_room);
}

static const char *region_name_of(struct join *join, const struct cell *id)
{
    return name_of(join, &join->strings, id, &join->region_name_room)->text;
}

static const struct agent *agent_of(struct join *join, const struct cell *key)
{
    return catalog_agent(join->catalog, key, join->with.stats);
}

static const char *clean(struct join *join, char *out, size_t limit, const struct cell *cell)
{
    read_stats_note_text(join->with.stats, text_clean(out, limit, cell->text, cell->size));
    return out;
}

/* Every joined row but an event has its id second. */
static int reject(struct join *join, enum rejection_reason reason)
{
    read_stats_reject(join->with.stats, join->table->base, reason, join->row.span.id.number);
    return 0;
}

static int store(struct join *join)
{
    if (join->has_failed)
        return -1;
    return event_sink_take(join->with.sink, &join->event, join->error);
}

/* rocprofiler-systems stamps what it sees itself with CLOCK_MONOTONIC, and ROCm's records not. */
static bool counts_monotonic(const struct join *join)
{
    const char *category = join->details.category->text;
    enum table_kind kind = join->table->kind;
    return join->catalog->origin.has_two_clocks && (kind == TABLE_region || kind == TABLE_sample) &&
           g_ascii_islower(*category) && !g_str_has_prefix(category, "rocm");
}

/* Fills in what all intervals and instants have, and returns the row as an owner of counters. */
static struct owner begin_timed(struct join *join, const struct cell *pid, const struct cell *tid,
                                const struct cell *others)
{
    struct read_stats *stats = join->with.stats;
    struct details *details = &join->details;
    struct event *event = &join->event;
    int64_t event_id = join->row.span.event_id.number;
    if (G_UNLIKELY(!details->has_event_row) && event_id != CELL_NULL)
        stats->remarks[REMARK_unknown_event] +=
            !join->with.sieve || !sieve_holds(join->with.sieve, event_id);
    event->time = join->times.first_ns;
    if (G_UNLIKELY(join->with.boottime_lead_ns) && counts_monotonic(join))
        event->time += (uint64_t)join->with.boottime_lead_ns;
    event->id = (uint64_t)join->row.span.id.number + join->table->id_shift;
    event->pid = catalog_pid(join->catalog, pid, stats);
    event->tid = catalog_tid(join->catalog, tid, stats);
    event->category = details->category->text;
    event->correlation_id = details->correlation_id;
    event->parent_id = details->parent_id;
    event->args = details_arguments(details, others, stats);
    event->extdata = details->extdata;
    return (struct owner){event->time, event->pid, event->tid, join->row.span.id.number};
}

static void begin_interval(struct join *join, const struct cell *others)
{
    join->interval = begin_timed(join, &join->row.span.pid, &join->row.span.tid, others);
    join->event.duration = join->times.last_ns - join->times.first_ns;
}

static int store_call(struct join *join, enum event_type type, const char *name)
{
    details_settle(&join->details, join->with.stats);
    join->event.type = type;
    join->event.name = join->details.message[0] ? join->details.message : name;
    join->event.call_stack = join->details.call_stack;
    join->event.line_info = join->details.line_info;
    return store(join);
}

static int take_region(struct join *join)
{
    begin_interval(join, NULL);
    const struct name *name = string_of(join, &join->row.region.name_id);
    return store_call(join, event_start_in(name_channel(join->details.category, name)), name->text);
}

static int store_other(struct join *join, enum event_type type, const struct cell *name_id)
{
    const char *name = string_of(join, name_id)->text;
    if (!*join->event.category)
        join->event.category = join->table->base;
    return store_call(join, type, *name ? name : join->table->base);
}

static int take_other_interval(struct join *join)
{
    begin_interval(join, &join->row.other_interval.others);
    return store_other(join, EVENT_rocm_api_region_start, &join->row.other_interval.name_id);
}

static int take_other_instant(struct join *join)
{
    const struct other_instant_row *row = &join->row.other_instant;
    join->sample = begin_timed(join, &row->pid, &row->tid, &row->others);
    join->sample.sample_id = CELL_NULL;
    return store_other(join, EVENT_rocm_api_region_instant, &row->name_id);
}

static void place_on_device(struct event *event, int32_t agent, const struct cell *queue,
                            const struct cell *stream)
{
    event->agent = agent;
    event->queue_id = cell_or(queue, EVENT_UNKNOWN);
    event->stream_id = cell_or(stream, EVENT_UNKNOWN);
}

static int take_kernel(struct join *join)
{
    const struct kernel_dispatch_row *row = &join->row.kernel_dispatch;
    struct event *event = &join->event;
    begin_interval(join, &row->others);
    join->dispatch_agent = agent_of(join, &row->agent_id);
    join->dispatch_id = cell_or(&row->dispatch_id, EVENT_UNKNOWN);
    place_on_device(event, join->dispatch_agent->number, &row->queue_id, &row->stream_id);
    event->type = EVENT_rocm_gpu_kernel_dispatch_start;
    event->name = name_of(join, &join->kernels, &row->kernel_id, &join->name_room)->text;
    event->region_name = region_name_of(join, &row->region_name_id);
    event->dispatch_id = join->dispatch_id;
    event->kernel_id = cell_or(&row->kernel_id, EVENT_UNKNOWN);
    event->grid_size_x = (uint64_t)cell_or(&row->grid_size_x, 0);
    event->grid_size_y = (uint64_t)cell_or(&row->grid_size_y, 0);
    event->grid_size_z = (uint64_t)cell_or(&row->grid_size_z, 0);
    event->workgroup_size_x = (uint32_t)cell_or(&row->workgroup_size_x, 0);
    event->workgroup_size_y = (uint32_t)cell_or(&row->workgroup_size_y, 0);
    event->workgroup_size_z = (uint32_t)cell_or(&row->workgroup_size_z, 0);
    event->private_segment_size = (uint32_t)cell_or(&row->private_segment_size, 0);
    event->group_segment_size = (uint32_t)cell_or(&row->group_segment_size, 0);
    return store(join);
}

/* A copy belongs to a GPU: the one that it fills, or else the one that it reads. */
static int32_t gpu_of_copy(const struct join *join, const struct agent *source,
                           const struct agent *target)
{
    if (strcmp(target->type, "GPU") == 0)
        return target->number;
    if (strcmp(source->type, "GPU") == 0)
        return source->number;
    /* rocprofiler-systems can store the target at both ends. A stream may read any GPU's memory. */
    bool lacks_source = source == target && infer_direction(join->event.name) == DEVICE_TO_HOST;
    return lacks_source ? catalog_only_gpu(join->catalog) : EVENT_UNKNOWN;
}

static int take_copy(struct join *join)
{
    const struct memory_copy_row *row = &join->row.memory_copy;
    struct event *event = &join->event;
    begin_interval(join, &row->others);
    const struct agent *source = agent_of(join, &row->src_agent_id);
    const struct agent *target = agent_of(join, &row->dst_agent_id);
    event->type = EVENT_rocm_gpu_memory_copy_start;
    event->name = string_of(join, &row->name_id)->text;
    place_on_device(event, gpu_of_copy(join, source, target), &row->queue_id, &row->stream_id);
    event->region_name = region_name_of(join, &row->region_name_id);
    event->size = (uint64_t)cell_or(&row->size, 0);
    event->src_agent = source->number;
    event->src_agent_type = source->type;
    event->src_address = (uint64_t)cell_or(&row->src_address, 0);
    event->dst_agent = target->number;
    event->dst_agent_type = target->type;
    event->dst_address = (uint64_t)cell_or(&row->dst_address, 0);
    return store(join);
}

static int take_allocation(struct join *join)
{
    const struct memory_allocate_row *row = &join->row.memory_allocate;
    struct event *event = &join->event;
    begin_interval(join, &row->others);
    const struct agent *agent = agent_of(join, &row->agent_id);
    place_on_device(event, agent->number, &row->queue_id, &row->stream_id);
    event->agent_type = agent->type;
    event->name = event->operation = clean(join, join->operation, EVENT_NAME_MAX, &row->type);
    event->level = clean(join, join->level, EVENT_NAME_MAX, &row->level);
    event->type = strcmp(event->level, "SCRATCH") == 0 ? EVENT_rocm_memory_scratch_memory_start
                                                       : EVENT_rocm_memory_memory_allocation_start;
    event->address = (uint64_t)cell_or(&row->address, 0);
    event->size = (uint64_t)cell_or(&row->size, 0);
    event->change_bytes = 0;
    event->total_bytes = 0;
    if (!*event->extdata)
        event->extdata = clean(join, join->extdata, EVENT_TEXT_MAX, &row->extdata);
    return store(join);
}

static int take_sample(struct join *join)
{
    const struct track_row *track = catalog_track(join->catalog, &join->row, join->with.stats);
    join->sample = begin_timed(join, &track->pid, &track->tid, NULL);

    /* rocprofv3 stores a mark, or any call of no length, on a track named after its category. */
    const struct name *category = join->details.category;
    const struct cell *own_name = &join->row.sample.name_id;
    const struct name *name =
        string_of(join, own_name->number == CELL_NULL ? &track->name_id : own_name);
    bool is_call =
        category->channel != CHANNEL_region ||
        (join->catalog->keys_are_os_ids && *name->text && strcmp(name->text, category->text) == 0);
    return store_call(join,
                      is_call ? event_instant_of(event_start_in(name_channel(category, name)))
                              : EVENT_rocm_metric_sample,
                      name->text);
}

static int take_counter(struct join *join)
{
    static const struct counter no_counter = {{.number = CELL_NULL}, ""};
    const struct pmc_event_row *row = &join->row.pmc_event;
    bool names_sample = row->sample_id.number != CELL_NULL;
    const struct owner *owner =
        join->interval.time && !names_sample ? &join->interval : &join->sample;
    if (!owner->time || row->event_id.number == CELL_NULL ||
        (names_sample && owner->sample_id != row->sample_id.number))
        return reject(join, REJECTED_no_owner);
    if (isnan(row->value.real))
        return reject(join, REJECTED_no_value);

    const struct counter *counter = id_map_find(&join->catalog->counters, row->pmc_id.number);
    join->with.stats->remarks[REMARK_unknown_name] += !counter;
    counter = counter ? counter : &no_counter;
    /* GPUs of one model can share a counter's row, so a kernel knows better where it ran. */
    const struct agent *agent =
        join->dispatch_agent ? join->dispatch_agent : agent_of(join, &counter->agent_id);

    struct event *event = &join->event;
    event->type = EVENT_rocm_metric_counter;
    event->time = owner->time;
    event->pid = owner->pid;
    event->tid = owner->tid;
    event->id = (uint64_t)row->id.number;
    event->name = counter->name;
    event->value = row->value.real;
    event->counter_id = cell_or(&row->pmc_id, EVENT_UNKNOWN);
    event->agent = agent->number;
    event->agent_type = agent->type;
    event->dispatch_id = join->dispatch_id;
    event->args = row->others.size ? clean(join, join->extdata, EVENT_TEXT_MAX, &row->others) : "";
    return store(join);
}

static int take_event(struct join *join)
{
    if (join->row.event.id.number == CELL_NULL) {
        join->with.stats->remarks[REMARK_unused_event]++;
        return 0;
    }
    return details_add_event(&join->details, &join->row, &join->categories, join->with.stats,
                             join->error);
}

static int take_annotation(struct join *join)
{
    enum table_kind kind = join->table->kind;
    struct details *details = &join->details;
    if (join->row.arg.event_id.number == CELL_NULL)
        return reject(join, REJECTED_no_owner);
    if (join->annotations[kind].rows++ == 0)
        join->annotations[kind].first_id = join->row.arg.id.number;
    if (G_LIKELY(kind == TABLE_arg))
        details_add_argument(details, &join->row);
    else
        frames_add(kind == TABLE_call_stack ? &details->stack_frames : &details->line_frames, kind,
                   &join->row, join->with.stats);
    return 0;
}

/* Accounts for what the event in hand has left over, and forgets it. */
static void finish_event(struct join *join)
{
    struct details *details = &join->details;
    if (!join->interval.time && !join->sample.time) {
        for (enum table_kind kind = TABLE_arg; table_kind_is_annotation(kind); kind++)
            read_stats_reject_many(join->with.stats, table_specs[kind].base, REJECTED_no_owner,
                                   join->annotations[kind].first_id, join->annotations[kind].rows);
        join->with.stats->remarks[REMARK_unused_event] +=
            details->has_event_row && !join->has_timed_row;
    }
    details_reset(details);
    for (enum table_kind kind = TABLE_arg; table_kind_is_annotation(kind); kind++)
        join->annotations[kind].rows = 0;
    join->has_timed_row = false;
    join->interval.time = join->sample.time = 0;
    join->dispatch_id = EVENT_UNKNOWN;
    join->dispatch_agent = NULL;
}

static void enter_run(struct join *join)
{
    const struct catalog *catalog = join->with.catalog;
    const struct table *const *tables = catalog->schema->tables;
    join->event.run = join->with.run;
    join->catalog = catalog;
    join->details.drops_args = join->with.drops_args;
    join->strings = join->categories = join->kernels =
        (struct names){.db = join->with.db, .pool = catalog->pool, .stats = join->with.stats};
    join->strings.table = tables[TABLE_string];
    join->categories.table = schema_categories(catalog->schema);
    join->kernels.table = tables[TABLE_info_kernel_symbol];
}

static int take_record(struct join *join, const struct record *record)
{
    static int (*const takers[])(struct join *) = {
        [TABLE_event] = take_event,
        [TABLE_arg] = take_annotation,
        [TABLE_call_stack] = take_annotation,
        [TABLE_line_info] = take_annotation,
        [TABLE_region] = take_region,
        [TABLE_kernel_dispatch] = take_kernel,
        [TABLE_memory_copy] = take_copy,
        [TABLE_memory_allocate] = take_allocation,
        [TABLE_other_interval] = take_other_interval,
        [TABLE_other_instant] = take_other_instant,
        [TABLE_sample] = take_sample,
        [TABLE_pmc_event] = take_counter,
    };
    if (!parked_same_event(&record->key, &join->key)) {
        finish_event(join);
        join->key = record->key;
        if (event_sink_check(join->with.sink, join->error) < 0)
            return -1;
    }
    join->table = parked_load(record, join->with.schema, &join->row);

    enum table_kind kind = join->table->kind;
    if (table_kind_is_timed(kind)) {
        join->has_timed_row = true;
        if (!row_judge(kind, &join->row, &join->times, join->table->base, join->with.stats))
            return 0;
    }
    return takers[kind](join);
}

struct join *join_create(const struct join_setting *setting)
{
    struct join *join = g_new0(struct join, 1);
    join->with = *setting;
    enter_run(join);
    finish_event(join);
    return join;
}

void join_destroy(struct join *join)
{
    if (!join)
        return;
    details_clear(&join->details);
    names_clear(&join->strings);
    names_clear(&join->categories);
    names_clear(&join->kernels);
    g_free(join);
}

int join_rows(struct join *join, struct merge *rows, struct error *error)
{
    join->error = error;
    const struct record *record;
    unsigned long steps = 0;
    int status;
    while ((status = merge_next(rows, &record, error)) > 0) {
        if (take_record(join, record) < 0 || event_sink_check(join->with.sink, error) < 0 ||
            progress_step(join->with.progress, &steps, error) < 0)
            return -1;
    }
    finish_event(join);
    return status;
}
