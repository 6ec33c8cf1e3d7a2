#include <string.h>

#include "replay/analysis/summary/nesting.h"
#include "replay/analysis/summary/state.h"
#include "replay/base/hash.h"
#include "replay/model/category.h"

enum {
    /* Further categories of regions count as one. */
    REGION_CATEGORIES_MAX = 256
};

struct summary_thread {
    struct entity_key place;
    struct summary_process *process; /* Borrowed. */
    struct nesting nesting;
};

static void thread_free(void *thread)
{
    nesting_clear(&((struct summary_thread *)thread)->nesting);
    g_free(thread);
}

static void node_free(void *node)
{
    devices_destroy(((struct summary_node *)node)->devices);
    g_free(node);
}

static void engine_free(void *engine)
{
    ranking_clear(&((struct engine *)engine)->ranking);
    g_free(engine);
}

static void profile_free(void *object)
{
    struct profile *profile = object;
    ranking_clear(&profile->names);
    ranking_clear(&profile->workgroups);
    g_free(profile);
}

static struct summary_category category_named(struct summary *summary, enum channel channel,
                                              const char *name)
{
    /* The driver's events have a thread's id, but are not its calls. */
    return (struct summary_category){channel, g_string_chunk_insert(summary->texts, name),
                                     hash_bytes(0, name, strlen(name)),
                                     .nests = channel != CHANNEL_kfd};
}

struct summary *summary_create(const struct summary_settings *settings)
{
    const char *temp_dir = settings->reading->temp_dir;
    struct summary *summary = g_new0(struct summary, 1);
    summary->settings = *settings;
    summary->findings = (struct findings){
        .nodes = g_ptr_array_new_with_free_func(node_free),
        .processes = g_ptr_array_new(),
        .profiles = g_ptr_array_new(),
        .engines = g_ptr_array_new(),
        .allocations = g_ptr_array_new(),
    };
    ranking_init(&summary->findings.outliers.slow, settings->top);
    ranking_init(&summary->findings.outliers.first, settings->top);
    summary->processes = entity_table_new(g_free);
    summary->threads = entity_table_new(thread_free);
    summary->engines = entity_table_new(engine_free);
    summary->allocations = entity_table_new(g_free);
    summary->profiles = entity_table_new(profile_free);
    summary->regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    summary->texts = g_string_chunk_new(4096);
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        summary->channels[channel] = category_named(summary, channel, channel_names[channel]);
    summary->by_process = tallies_create(temp_dir);
    summary->by_engine = tallies_create(temp_dir);
    summary->by_workgroup = settings->wants_workgroups ? tallies_create(temp_dir) : NULL;
    summary->by_shape = settings->wants_outliers ? tallies_create(temp_dir) : NULL;
    return summary;
}

void summary_destroy(struct summary *summary)
{
    if (!summary)
        return;
    struct findings *findings = &summary->findings;
    g_ptr_array_unref(findings->nodes);
    g_ptr_array_unref(findings->processes);
    g_ptr_array_unref(findings->profiles);
    g_ptr_array_unref(findings->engines);
    g_ptr_array_unref(findings->allocations);
    g_clear_pointer(&findings->lags, g_array_unref);
    ranking_clear(&findings->outliers.slow);
    ranking_clear(&findings->outliers.first);
    g_hash_table_destroy(summary->processes);
    g_hash_table_destroy(summary->threads);
    g_hash_table_destroy(summary->engines);
    g_hash_table_destroy(summary->allocations);
    g_hash_table_destroy(summary->profiles);
    g_hash_table_destroy(summary->regions);
    g_string_chunk_free(summary->texts);
    tallies_destroy(summary->by_process);
    tallies_destroy(summary->by_engine);
    tallies_destroy(summary->by_workgroup);
    tallies_destroy(summary->by_shape);
    g_free(summary);
}

void summary_begin_node(struct summary *summary, const struct reader *reader)
{
    struct window window = reader_window(reader);
    struct window span = reader_span(reader);
    struct summary_node *node = summary->node = g_new0(struct summary_node, 1);
    node->index = summary->findings.nodes->len;
    node->name = reader_node(reader)->name;
    node->devices = devices_create();
    node->span.first_ns = MAX(span.first_ns, window.first_ns);
    node->span.last_ns = MAX(MIN(span.last_ns, window.last_ns), node->span.first_ns);
    g_ptr_array_add(summary->findings.nodes, node);
    g_hash_table_remove_all(summary->threads);
    summary->thread = NULL;
}

static struct summary_process *process_of(struct summary *summary, const struct event *event)
{
    struct entity_key place = {.run = event->run, .pid = event->pid};
    struct summary_process *process = entity_table_get(summary->processes, &place, sizeof *process);
    if (!process->node) {
        process->node = summary->node;
        process->index = summary->findings.processes->len;
        g_ptr_array_add(summary->findings.processes, process);
    }
    return process;
}

static inline struct summary_thread *thread_of(struct summary *summary, const struct event *event)
{
    struct entity_key place = {.run = event->run, .pid = event->pid, .number = event->tid};
    if (summary->thread && memcmp(&summary->thread->place, &place, sizeof place) == 0)
        return summary->thread;
    summary->thread = entity_table_get(summary->threads, &place, sizeof *summary->thread);
    if (!summary->thread->process)
        summary->thread->process = process_of(summary, event);
    return summary->thread;
}

static const struct summary_category *region_category(struct summary *summary, const char *spelling)
{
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
    category->nests = !category->is_repeat;
    /* Sampled call stacks are a second account of the thread's time. */
    if (strstr(spelling, "sampling"))
        category->family = g_hash_table_size(summary->regions);
    return category;
}

static inline uint64_t topic_of(struct summary *summary, const struct summary_category *category,
                                const char *name)
{
    size_t slot = (hash_number(0, (uintptr_t)name) >> 32) % KNOWN_NAMES;
    if (G_UNLIKELY(strcmp(summary->known[slot].text, name) != 0)) {
        strcpy(summary->known[slot].text, name);
        summary->known[slot].hash = hash_bytes(0, name, strlen(name));
    }
    return hash_number(category->hash, summary->known[slot].hash);
}

/* An interval, as the tallies take it. */
struct interval {
    struct subject subject;
    struct timing timing;
    struct occurrence occurrence;
};

static inline struct interval interval_of(struct summary *summary, const struct event *event,
                                          const struct summary_category *category,
                                          uint64_t start_ns, uint64_t duration_ns)
{
    struct summary_process *process = thread_of(summary, event)->process;
    window_widen(&process->span, start_ns, start_ns + duration_ns);
    return (struct interval){
        {topic_of(summary, category, event->name), process->index, category, event->name, process,
         .shape.agent = EVENT_UNKNOWN},
        timing_of(duration_ns),
        {start_ns, duration_ns, event->tid},
    };
}

static inline int count(struct tallies *tallies, const struct interval *interval,
                        struct error *error)
{
    return tallies_add(tallies, &interval->subject, &interval->timing, &interval->occurrence,
                       error);
}

static uint64_t hash_shape(uint64_t owner, const struct shape *shape)
{
    return hash_bytes(hash_number(0, owner), (const char *)shape, sizeof *shape);
}

/* `shape` is NULL for a call. */
static inline int count_interval(struct summary *summary, struct interval *interval,
                                 const struct shape *shape, struct error *error)
{
    if (count(summary->by_process, interval, error) < 0)
        return -1;
    if (!summary->by_shape || interval->subject.category->is_repeat)
        return 0;
    if (shape) {
        interval->subject.shape = *shape;
        interval->subject.variant = hash_shape(interval->subject.variant, shape);
    }
    if (count(summary->by_shape, interval, error) < 0)
        return -1;
    return tallies_keep(summary->by_shape, &interval->subject, &interval->occurrence, error);
}

static void start_call(struct summary *summary, const struct event *start)
{
    enum channel channel = event_classes[start->type].channel;
    nesting_enter(&thread_of(summary, start)->nesting, start,
                  channel == CHANNEL_region ? region_category(summary, start->category)
                                            : &summary->channels[channel]);
}

static int end_call(struct summary *summary, const struct event *end, struct error *error)
{
    struct open_call call = nesting_leave(&thread_of(summary, end)->nesting, end);
    struct interval interval =
        interval_of(summary, end, call.category, call.start_ns, end->time - call.start_ns);
    interval.timing.self_ns = call.self_ns;
    return count_interval(summary, &interval, NULL, error);
}

static struct interval device_interval(struct summary *summary, const struct event *start)
{
    return interval_of(summary, start, &summary->channels[event_classes[start->type].channel],
                       start->time, start->duration);
}

static int count_on_engine(struct summary *summary, const struct event *start,
                           struct interval interval, struct error *error)
{
    struct summary_node *node = summary->node;
    const struct device *device = devices_find(node->devices, start->run, start->agent);
    struct entity_key place = {node->index, 0, (int32_t)engine_kind_of(start), 0, device->index};
    struct engine *engine = entity_table_get(summary->engines, &place, sizeof *engine);
    if (!engine->node) {
        engine->node = node;
        engine->device = device;
        engine->index = summary->findings.engines->len;
        ranking_init(&engine->ranking, summary->settings.top);
        g_ptr_array_add(summary->findings.engines, engine);
    }
    uint64_t start_ns = CLAMP(start->time, node->span.first_ns, node->span.last_ns);
    uint64_t end_ns = CLAMP(start->time + start->duration, start_ns, node->span.last_ns);
    window_widen(&node->work, start_ns, end_ns);

    interval.subject.owner = engine;
    interval.subject.shape.size = interval.timing.bytes;
    interval.subject.variant = hash_number(hash_number(0, engine->index), interval.timing.bytes);
    interval.timing = timing_of(engine_occupy(engine, start_ns, end_ns));
    return count(summary->by_engine, &interval, error);
}

static int count_workgroup(struct summary *summary, const struct shape *shape,
                           struct interval interval, struct error *error)
{
    struct subject *subject = &interval.subject;
    memcpy(subject->shape.workgroup, shape->workgroup, sizeof shape->workgroup);
    subject->variant =
        hash_shape(summary->settings.is_per_process ? subject->variant : 0, &subject->shape);
    return count(summary->by_workgroup, &interval, error);
}

static int take_kernel(struct summary *summary, const struct event *start, struct error *error)
{
    struct shape shape = {
        .grid = {start->grid_size_x, start->grid_size_y, start->grid_size_z},
        .workgroup = {start->workgroup_size_x, start->workgroup_size_y, start->workgroup_size_z},
        .agent = start->agent,
    };
    struct interval interval = device_interval(summary, start);
    window_widen(&summary->thread->process->kernels, start->time, event_last_ns(start));
    if (count_on_engine(summary, start, interval, error) < 0 ||
        (summary->by_workgroup && count_workgroup(summary, &shape, interval, error) < 0))
        return -1;
    return count_interval(summary, &interval, &shape, error);
}

static int take_copy(struct summary *summary, const struct event *start, struct error *error)
{
    struct shape shape = {.size = MIN(start->size, INT64_MAX), .agent = start->agent};
    struct interval interval = device_interval(summary, start);
    interval.timing.bytes = shape.size;
    if (count_on_engine(summary, start, interval, error) < 0)
        return -1;
    return count_interval(summary, &interval, &shape, error);
}

static int take_allocation(struct summary *summary, const struct event *start, struct error *error)
{
    struct interval interval = device_interval(summary, start);
    const char *type = g_string_chunk_insert_const(summary->texts, start->agent_type);
    struct entity_key place = {start->run, start->pid, (int32_t)interval.subject.category->channel,
                               start->agent, (intptr_t)type};
    struct allocations *held = entity_table_get(summary->allocations, &place, sizeof *held);
    if (!held->process) {
        held->process = interval.subject.owner;
        held->agent_type = type;
        g_ptr_array_add(summary->findings.allocations, held);
    }
    bool gains = g_str_equal(start->operation, "ALLOC") || g_str_equal(start->operation, "REALLOC");
    bool has_failed = !start->address && place.kind == CHANNEL_memory_allocation;
    uint64_t size = gains && !has_failed ? MIN(start->size, INT64_MAX) : 0;
    uint64_t before = start->total_bytes - (uint64_t)start->change_bytes;
    held->count += gains;
    held->frees += !gains;
    held->allocated_bytes = capped_sum(held->allocated_bytes, size);
    held->unfreed_bytes = MIN(start->total_bytes, INT64_MAX);
    held->peak_bytes = MAX(held->peak_bytes, MAX(held->unfreed_bytes, MIN(before, INT64_MAX)));

    interval.timing.bytes = gains ? size : MIN(before - MIN(before, start->total_bytes), INT64_MAX);
    struct shape shape = {.size = interval.timing.bytes,
                          .agent = g_str_equal(type, "GPU") ? start->agent : EVENT_UNKNOWN};
    return count_interval(summary, &interval, &shape, error);
}

int summary_add(struct summary *summary, const struct event *event, struct error *error)
{
    switch (event_classes[event->type].layout) {
    case LAYOUT_call_start:
        start_call(summary, event);
        return 0;
    case LAYOUT_call_end:
        return end_call(summary, event, error);
    case LAYOUT_kernel_start:
        return take_kernel(summary, event, error);
    case LAYOUT_copy_start:
        return take_copy(summary, event, error);
    case LAYOUT_allocation_start:
        return take_allocation(summary, event, error);
    case LAYOUT_agent_info:
        devices_describe(summary->node->devices, event);
        return 0;
    case LAYOUT_process_info:
        process_of(summary, event)->command = g_string_chunk_insert(summary->texts, event->command);
        return 0;
    default:
        return 0;
    }
}
