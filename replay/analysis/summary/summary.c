/*
 * Sums each event into its group, and follows the engines, the memory and each thread's self time.
 */
#include <string.h>

#include "replay/analysis/gpu_time.h"
#include "replay/analysis/launches.h"
#include "replay/analysis/name_cache.h"
#include "replay/analysis/open_ranges.h"
#include "replay/analysis/summary/state.h"
#include "replay/base/hash.h"
#include "replay/model/category.h"

enum {
    /* Further categories of regions count as one. */
    REGION_CATEGORIES_MAX = 256,
    /* Python frames are a second account of a thread's time, and nest only among themselves. */
    PYTHON_FAMILY,
};

/* The intervals of one family on one thread. */
struct summary_thread {
    struct entity_key key;           /* Its kind is the family. */
    struct summary_process *process; /* Borrowed. */
    struct open_ranges open;         /* A range's data is the hash of its category and name. */
    uint64_t at_ns;                  /* Self time has been charged up to here. */
};

static void thread_free(void *thread)
{
    open_ranges_clear(&((struct summary_thread *)thread)->open);
    g_free(thread);
}

static void node_free(void *node)
{
    devices_destroy(((struct summary_node *)node)->devices);
    g_free(node);
}

static void engine_free(void *engine)
{
    occupancy_clear(&((struct engine *)engine)->occupancy);
    g_free(engine);
}

static struct summary_category category_named(struct summary *summary, enum channel channel,
                                              const char *name)
{
    /* The driver's events have a thread's id, but are not its calls. */
    return (struct summary_category){channel, g_string_chunk_insert(summary->texts, name),
                                     hash_text(name), .nests = channel != CHANNEL_kfd,
                                     .family = channel == CHANNEL_python ? PYTHON_FAMILY : 0};
}

struct summary *summary_create(const struct summary_settings *settings)
{
    const char *temp_dir = settings->input->temp_dir;
    struct summary *summary = g_new0(struct summary, 1);
    summary->settings = *settings;
    summary->result = (struct summary_result){
        .nodes = g_ptr_array_new_with_free_func(node_free),
        .processes = g_ptr_array_new(),
        .profiles = g_ptr_array_new(),
        .engines = g_ptr_array_new(),
        .memory = g_ptr_array_new(),
    };
    summary->processes = entity_table_new(g_free);
    summary->threads = entity_table_new(thread_free);
    summary->engines = entity_table_new(engine_free);
    summary->memory = entity_table_new(g_free);
    summary->profiles = entity_table_new(g_free);
    summary->regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    summary->texts = g_string_chunk_new(4096);
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        summary->channels[channel] = category_named(summary, channel, channel_names[channel]);
    summary->overhead = category_named(summary, CHANNEL_region, "profiler_overhead");
    summary->overhead.is_overhead = true;
    summary->blocks = entity_table_new(g_free);
    summary->groups = group_by_create(temp_dir, sizeof(struct call_group), summary_row_add);
    row_rankings_init(&summary->rankings, temp_dir, settings->top);
    summary->result.outliers = (struct outliers){
        row_rankings_new(&summary->rankings), row_rankings_new(&summary->rankings),
        .per_group = settings->slow_per_group,
        .calls = sort_queue_create(temp_dir, settings->input->progress),
        .on_threads = sort_queue_create(temp_dir, settings->input->progress)};
    return summary;
}

void summary_destroy(struct summary *summary)
{
    if (!summary)
        return;
    struct summary_result *result = &summary->result;
    g_ptr_array_unref(result->nodes);
    g_ptr_array_unref(result->processes);
    g_ptr_array_unref(result->profiles);
    g_ptr_array_unref(result->engines);
    g_ptr_array_unref(result->memory);
    g_clear_pointer(&result->lags, g_array_unref);
    outliers_clear(&result->outliers);
    g_hash_table_destroy(summary->processes);
    g_hash_table_destroy(summary->threads);
    g_hash_table_destroy(summary->engines);
    g_hash_table_destroy(summary->memory);
    g_hash_table_destroy(summary->profiles);
    g_hash_table_destroy(summary->blocks);
    g_hash_table_destroy(summary->regions);
    g_string_chunk_free(summary->texts);
    group_by_destroy(summary->groups);
    row_rankings_clear(&summary->rankings);
    g_free(summary);
}

static int begin_node(void *context, const struct node_view *view,
                      struct error *error G_GNUC_UNUSED)
{
    struct summary *summary = context;
    struct summary_node *node = summary->node = g_new0(struct summary_node, 1);
    summary->is_in_last_node = view->index + 1 == view->node_count;
    node->index = summary->result.nodes->len;
    node->name = view->node->name;
    node->hostname = view->node->origin.hostname;
    node->devices = devices_create();
    node->span = gpu_time_span_of(view);
    g_ptr_array_add(summary->result.nodes, node);
    return 0;
}

static struct summary_process *process_of(struct summary *summary, const struct event *event)
{
    struct entity_key key = {.run = event->run, .pid = event->pid};
    struct summary_process *process = entity_table_get(summary->processes, &key, sizeof *process);
    if (!process->node) {
        process->node = summary->node;
        process->rank = devices_rank_of(summary->node->devices, event->run);
        process->index = summary->result.processes->len;
        g_ptr_array_add(summary->result.processes, process);
    }
    return process;
}

static inline struct summary_thread *thread_of(struct summary *summary, const struct event *event,
                                               unsigned family)
{
    struct summary_thread **recent =
        &summary->recent[((uint64_t)event->tid + family) % RECENT_THREADS];
    const struct entity_key *key = *recent ? &(*recent)->key : NULL;
    if (key && key->number == event->tid && key->pid == event->pid && key->run == event->run &&
        key->kind == (int32_t)family)
        return *recent;
    *recent = entity_table_get(
        summary->threads,
        &(struct entity_key){event->run, event->pid, (int32_t)family, 0, event->tid},
        sizeof **recent);
    if (!(*recent)->process)
        (*recent)->process = process_of(summary, event);
    return *recent;
}

/* rocmProfileData records its own work as if it were calls of the program. */
static unsigned is_profiler_overhead(const char *name)
{
    static const char *const names[] = {"rpdflush", "hcc_activity_callback", "BLOCKING",
                                        "RocprofDataSource::buffer_callback", NULL};
    return g_strv_contains(names, name) || g_str_has_suffix(name, "Table::writeRows");
}

static const struct summary_category *region_category(struct summary *summary,
                                                      const struct event *start)
{
    static struct name_cache overheads;
    if (name_cache_get(&overheads, start, is_profiler_overhead))
        return &summary->overhead;
    const char *spelling = start->category;
    struct summary_category *category = g_hash_table_lookup(summary->regions, spelling);
    if (category)
        return category;
    if (g_hash_table_size(summary->regions) == REGION_CATEGORIES_MAX ||
        g_str_equal(spelling, EVENT_NO_TEXT))
        return &summary->channels[CHANNEL_region];

    g_autofree char *name = g_strconcat("region:", spelling, NULL);
    category = g_new(struct summary_category, 1);
    *category = category_named(summary, CHANNEL_region, name);
    g_hash_table_insert(summary->regions, g_strdup(spelling), category);
    category->is_repeat = category_repeats_work(spelling);
    category->is_api = launches_is_api_call(start);
    category->nests = !category->is_repeat;
    /* Sampled call stacks are a second account of the thread's time. */
    if (strstr(spelling, "sampling"))
        category->family = g_hash_table_size(summary->regions);
    return category;
}

/* One event, on its way into its group. */
struct counted_call {
    const struct event *event;
    struct summary_thread *thread;
    const struct summary_category *category;
    const struct call_shape *shape; /* NULL for a call on a thread. */
    struct engine *engine;
    struct sort_key key;
    struct timing timing;
    uint64_t uncovered_ns;
};

static inline struct counted_call call_of(struct summary *summary, const struct event *start,
                                          const struct call_shape *shape)
{
    enum channel channel = event_classes[start->type].channel;
    const struct summary_category *category =
        channel == CHANNEL_region ? region_category(summary, start) : &summary->channels[channel];
    struct summary_thread *thread = thread_of(summary, start, category->family);
    window_widen(&thread->process->span, start->time, start->time + start->duration);
    return (struct counted_call){
        start,
        thread,
        category,
        shape,
        .key = {hash_number(category->hash, start->name_hash), thread->process->index, 0},
        .timing = timing_of(start->duration),
    };
}

/* The two halves do not wait for each other. */
static inline uint64_t hash_shape(uint64_t hash, const struct call_shape *shape)
{
    uint64_t grid =
        hash_number(hash_number(hash_number(0, shape->grid[0]), shape->grid[1]), shape->grid[2]);
    uint64_t group =
        hash_number(hash_number(hash, (uint64_t)shape->workgroup[0] << 32 | shape->workgroup[1]),
                    (uint64_t)shape->workgroup[2] << 32 | (uint32_t)shape->agent);
    return hash_number(hash_number(grid, shape->size), group);
}

static inline int count_call(struct summary *summary, struct counted_call *call,
                             struct error *error)
{
    if (call->shape) {
        uint64_t owner = hash_number(call->key.middle, call->engine ? call->engine->key.kind : 0);
        call->key.middle = hash_shape(owner, call->shape);
    }
    struct single_call single = {call->event->time, call->event->duration, call->event->tid};
    struct call_group *group = group_by_get(summary->groups, &call->key, call->event->name);
    if (!group->row.category) {
        group->row.category = call->category;
        group->row.process = call->thread->process;
        group->row.shape = call->shape ? *call->shape : (struct call_shape){.agent = EVENT_UNKNOWN};
        group->row.call = single;
        group->engine = call->engine;
    }
    timing_add(&group->row.timing, &call->timing);
    group->row.uncovered_ns += call->uncovered_ns;
    if (!summary->settings.wants_outliers || !category_has_outliers(call->category))
        return 0;
    if (group->row.timing.calls == HISTOGRAM_FROM_CALLS &&
        group->row.timing.min_ns < ANOMALY_LEAST_NS)
        group->histogram = outliers_histogram(&summary->result.outliers, &call->key);
    return outliers_add(&summary->result.outliers, &call->key, group->histogram, &single, error);
}

/* Each moment of a thread is the self time of the open interval that started last. */
static void charge_self_time(struct summary *summary, struct summary_thread *thread,
                             uint64_t until_ns)
{
    const struct open_range *range;
    while (thread->at_ns < until_ns &&
           (range = open_ranges_innermost(&thread->open, thread->at_ns))) {
        struct sort_key key = {GPOINTER_TO_SIZE(range->data), thread->process->index, 0};
        struct call_group *group = group_by_get(summary->groups, &key, NULL);
        uint64_t end_ns = MIN(range->end_ns, until_ns);
        group->row.timing.self_ns = capped_sum(group->row.timing.self_ns, end_ns - thread->at_ns);
        thread->at_ns = end_ns;
    }
    thread->at_ns = until_ns;
}

static int take_call(struct summary *summary, const struct event *start, struct error *error)
{
    struct counted_call call = call_of(summary, start, NULL);
    if (call.category->nests && !is_off_thread(call.category, start->tid)) {
        charge_self_time(summary, call.thread, start->time);
        open_ranges_push(&call.thread->open, start->time, start->time + start->duration,
                         GSIZE_TO_POINTER(call.key.major));
        call.timing.self_ns = 0;
    }
    return count_call(summary, &call, error);
}

static int count_on_engine(struct summary *summary, struct counted_call *call, struct error *error)
{
    const struct event *start = call->event;
    struct summary_node *node = summary->node;
    const struct device *device = devices_find(node->devices, start->run, start->agent);
    struct entity_key key = {node->index, 0, (int32_t)engine_kind_of(start), 0, device->index};
    struct engine *engine = summary->engine;
    if (!engine || engine->device != device || engine->key.kind != key.kind)
        engine = entity_table_get(summary->engines, &key, sizeof *engine);
    summary->engine = call->engine = engine;
    if (!engine->node) {
        engine->node = node;
        engine->device = device;
        engine->activity = row_rankings_new(&summary->rankings);
        engine->activity->is_engine = true;
        g_ptr_array_add(summary->result.engines, engine);
    }
    uint64_t start_ns = CLAMP(start->time, node->span.first_ns, node->span.last_ns);
    uint64_t end_ns = CLAMP(start->time + start->duration, start_ns, node->span.last_ns);
    window_widen(&node->work, start_ns, end_ns);
    call->uncovered_ns = engine_occupy(engine, start_ns, end_ns);
    return count_call(summary, call, error);
}

static int take_kernel(struct summary *summary, const struct event *start, struct error *error)
{
    struct call_shape shape = {
        .grid = {start->grid_size_x, start->grid_size_y, start->grid_size_z},
        .workgroup = {start->workgroup_size_x, start->workgroup_size_y, start->workgroup_size_z},
        .agent = start->agent,
    };
    struct counted_call call = call_of(summary, start, &shape);
    window_widen(&call.thread->process->kernels, start->time, event_last_ns(start));
    return count_on_engine(summary, &call, error);
}

static int take_copy(struct summary *summary, const struct event *start, struct error *error)
{
    struct call_shape shape = {.size = MIN(start->size, INT64_MAX), .agent = start->agent};
    struct counted_call call = call_of(summary, start, &shape);
    call.timing.bytes = shape.size;
    call.timing.sized_ns = shape.size ? start->duration : 0;
    return count_on_engine(summary, &call, error);
}

static int take_allocation(struct summary *summary, const struct event *start, struct error *error)
{
    const char *type = g_string_chunk_insert_const(summary->texts, start->agent_type);
    struct call_shape shape = {.agent = g_str_equal(type, "GPU") ? start->agent : EVENT_UNKNOWN};
    struct counted_call call = call_of(summary, start, &shape);
    struct entity_key key = {start->run, start->pid, (int32_t)call.category->channel, start->agent,
                             (intptr_t)type};
    struct memory_use *held = entity_table_get(summary->memory, &key, sizeof *held);
    if (!held->process) {
        held->process = call.thread->process;
        held->agent_type = type;
        held->is_framework = g_str_equal(start->level, "FRAMEWORK");
        g_ptr_array_add(summary->result.memory, held);
    }
    shape.size = memory_use_add(held, summary->blocks, start);
    call.timing.bytes = shape.size;
    return count_call(summary, &call, error);
}

static int take_event(void *context, const struct event *event, struct error *error)
{
    struct summary *summary = context;
    switch (event_classes[event->type].layout) {
    case LAYOUT_call_start:
        return take_call(summary, event, error);
    case LAYOUT_kernel_start:
        return take_kernel(summary, event, error);
    case LAYOUT_copy_start:
        return take_copy(summary, event, error);
    case LAYOUT_allocation_start:
        return take_allocation(summary, event, error);
    case LAYOUT_agent_info:
    case LAYOUT_run_info:
        devices_describe(summary->node->devices, event);
        return 0;
    case LAYOUT_process_info:
        if (!filter_keeps_run(summary->settings.input->filter, event->run))
            return 0;
        process_of(summary, event)->command = g_string_chunk_insert(summary->texts, event->command);
        return 0;
    default:
        return 0;
    }
}

static int end_events(void *context, struct error *error)
{
    struct summary *summary = context;
    GHashTableIter threads;
    void *thread;
    g_hash_table_iter_init(&threads, summary->threads);
    while (g_hash_table_iter_next(&threads, &thread, NULL))
        charge_self_time(summary, thread, UINT64_MAX);
    g_hash_table_remove_all(summary->threads);
    g_hash_table_remove_all(summary->blocks);
    memset(summary->recent, 0, sizeof summary->recent);
    summary->engine = NULL;
    return summary->is_in_last_node ? summary_roll_up(summary, error) : 0;
}

struct analysis summary_analysis(struct summary *summary)
{
    return (struct analysis){
        .channels = ~CHANNELS_OF_METRICS,
        .counted_channels = CHANNELS_OF_METRICS,
        .skips_ends = true,
        .thread = ANALYSIS_THREAD_independent,
        .context = summary,
        .begin_node = begin_node,
        .event = take_event,
        .end_events = end_events,
        .finish = summary_finish,
    };
}

const struct summary_result *summary_result(const struct summary *summary)
{
    return &summary->result;
}
