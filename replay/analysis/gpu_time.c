#include "replay/analysis/gpu_time.h"

#include "replay/analysis/gpu_work.h"
#include "replay/base/label.h"
#include "replay/base/numbers.h"

struct gpu_tracker {
    struct gpu_split split;
    struct occupancy occupancy;
};

/* Everything is owned. */
struct gpu_time {
    bool keeps_slices;
    GPtrArray *splits;   /* Of `struct gpu_tracker`, which starts with its split. */
    GPtrArray *nodes;    /* Of `struct devices`. */
    GPtrArray *trackers; /* Those of the present node, by their device's index; some are NULL. */
    struct gpu_split blank;
    struct devices *devices; /* Borrowed: the present node's. */
};

static void tracker_free(void *pointer)
{
    struct gpu_tracker *gpu = pointer;
    if (!gpu)
        return;
    occupancy_clear(&gpu->occupancy);
    g_free(gpu->split.slices);
    g_free(gpu);
}

struct gpu_time *gpu_time_create(bool keeps_slices)
{
    struct gpu_time *time = g_new0(struct gpu_time, 1);
    time->keeps_slices = keeps_slices;
    time->splits = g_ptr_array_new_with_free_func(tracker_free);
    time->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)devices_destroy);
    time->trackers = g_ptr_array_new_with_free_func(tracker_free);
    return time;
}

void gpu_time_destroy(struct gpu_time *time)
{
    if (!time)
        return;
    g_ptr_array_unref(time->trackers);
    g_ptr_array_unref(time->splits);
    g_ptr_array_unref(time->nodes);
    g_free(time);
}

struct window gpu_time_span_of(const struct node_view *view)
{
    uint64_t first_ns = MAX(view->span.first_ns, view->window.first_ns);
    return (struct window){first_ns, MAX(MIN(view->span.last_ns, view->window.last_ns), first_ns)};
}

static int begin_node(void *context, const struct node_view *view,
                      struct error *error G_GNUC_UNUSED)
{
    struct gpu_time *time = context;
    if (view->pass == 0)
        g_ptr_array_add(time->nodes, time->devices = devices_create());
    time->blank = (struct gpu_split){view->node, .node_span = gpu_time_span_of(view)};
    g_ptr_array_set_size(time->trackers, 0);
    return 0;
}

void gpu_time_spread(uint64_t *slices, size_t stride, const struct window *span, uint64_t begin_ns,
                     uint64_t end_ns)
{
    uint64_t slice_ns = gpu_time_slice_ns(span);
    uint64_t from = CLAMP(begin_ns, span->first_ns, span->last_ns) - span->first_ns;
    uint64_t to = CLAMP(end_ns, span->first_ns, span->last_ns) - span->first_ns;
    for (uint64_t slice = from / slice_ns; from < to; slice++) {
        uint64_t until = MIN(to, (slice + 1) * slice_ns);
        slices[slice * stride] += until - from;
        from = until;
    }
}

static void advance(struct gpu_tracker *gpu, uint64_t until_ns)
{
    struct occupancy_span span;
    while (occupancy_next(&gpu->occupancy, until_ns, &span)) {
        if (gpu->split.slices)
            gpu_time_spread(&gpu->split.slices[0][span.kind], WORK_KIND_COUNT,
                            &gpu->split.node_span, span.begin_ns, span.end_ns);
    }
}

static struct gpu_tracker *tracker_of(struct gpu_time *time, const struct device *device)
{
    if (device->index >= time->trackers->len)
        g_ptr_array_set_size(time->trackers, (int)device->index + 1);
    struct gpu_tracker *gpu = time->trackers->pdata[device->index];
    if (gpu)
        return gpu;
    gpu = time->trackers->pdata[device->index] = g_new0(struct gpu_tracker, 1);
    gpu->split = time->blank;
    gpu->split.device = device;
    if (time->keeps_slices)
        gpu->split.slices = g_malloc0_n(GPU_TIME_SLICES, sizeof *gpu->split.slices);
    return gpu;
}

static int take_event(void *context, const struct event *event, struct error *error G_GNUC_UNUSED)
{
    struct gpu_time *time = context;
    if (!event_starts_on_gpu(event->type)) {
        devices_describe(time->devices, event);
        return 0;
    }
    struct gpu_tracker *gpu = tracker_of(time, devices_find_for_work(time->devices, event));
    const struct window *span = &gpu->split.node_span;
    uint64_t start_ns = CLAMP(event->time, span->first_ns, span->last_ns);
    advance(gpu, start_ns);
    occupancy_add(&gpu->occupancy, work_kind_of(event), start_ns,
                  CLAMP(event_last_ns(event), start_ns, span->last_ns), 0);
    return 0;
}

static int end_node(void *context, const struct node_view *view, struct error *error G_GNUC_UNUSED)
{
    struct gpu_time *time = context;
    if (view->pass == 0 && devices_have_misplaced_work(time->devices))
        return ANALYSIS_AGAIN;
    for (unsigned i = 0; i < time->trackers->len; i++) {
        struct gpu_tracker *gpu = g_steal_pointer(&time->trackers->pdata[i]);
        if (!gpu)
            continue;
        advance(gpu, gpu->occupancy.work.last_ns);
        gpu->split.work = gpu->occupancy.work;
        memcpy(gpu->split.ns, gpu->occupancy.total_ns, sizeof gpu->split.ns);
        g_ptr_array_add(time->splits, gpu);
    }
    return 0;
}

/* An unknown rank or GPU comes last. */
static int compare_splits(const void *left, const void *right)
{
    const struct gpu_split *a = *(void *const *)left;
    const struct gpu_split *b = *(void *const *)right;
    return FIRST_ORDER(ORDER((uint32_t)a->device->rank, (uint32_t)b->device->rank),
                       strcmp(a->node->name, b->node->name),
                       ORDER((uint32_t)a->device->agent, (uint32_t)b->device->agent),
                       ORDER(a->device->absolute_index, b->device->absolute_index));
}

static int finish(void *context, struct error *error G_GNUC_UNUSED)
{
    g_ptr_array_sort(((struct gpu_time *)context)->splits, compare_splits);
    return 0;
}

struct analysis gpu_time_analysis(struct gpu_time *time)
{
    return (struct analysis){
        .channels = 1U << CHANNEL_kernel_dispatch | 1U << CHANNEL_memory_copy,
        .skips_ends = true,
        .context = time,
        .begin_node = begin_node,
        .event = take_event,
        .end_node = end_node,
        .finish = finish,
    };
}

const GPtrArray *gpu_time_splits(const struct gpu_time *time)
{
    return time->splits;
}

const struct gpu_split *gpu_time_find(const struct gpu_time *time, const struct node *node,
                                      const struct device *device)
{
    for (unsigned i = 0; i < time->splits->len; i++) {
        const struct gpu_split *split = time->splits->pdata[i];
        if (split->node == node && device_is_same(split->device, device))
            return split;
    }
    return NULL;
}

uint64_t gpu_time_totals(const struct gpu_time *time, uint64_t ns[WORK_KIND_COUNT])
{
    uint64_t total_ns = 0;
    for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++) {
        ns[kind] = 0;
        for (unsigned i = 0; i < time->splits->len; i++)
            ns[kind] = capped_sum(ns[kind], ((struct gpu_split *)time->splits->pdata[i])->ns[kind]);
        total_ns = capped_sum(total_ns, ns[kind]);
    }
    return total_ns;
}

static uint64_t length_of(const uint64_t ns[WORK_KIND_COUNT])
{
    return ns[WORK_compute] + ns[WORK_communication] + ns[WORK_copy] + ns[WORK_nothing];
}

/* Such as "12.30 ms  45.6%". */
static struct cell time_and_share(struct result *result, const uint64_t ns[WORK_KIND_COUNT],
                                  enum work_kind kind)
{
    return CELL(result_printf(result, "%9s %5.1f%%", label_duration(ns[kind]).text,
                              percent_of(ns[kind], MAX(length_of(ns), 1))));
}

/* A `node` of NULL is left out, and a `device` of NULL makes the row that of a mean. */
static void write_split(struct result *result, const char *node, const struct device *device,
                        const uint64_t ns[WORK_KIND_COUNT])
{
    const struct device *gpu =
        device ? device : &(struct device){.agent = -1, .absolute_index = -1, .rank = -1};
    g_autofree char *title = device ? device_title(device) : g_strdup("Mean");
    RESULT_ROW(result, cell_of_id(gpu->rank), node, title, cell_of_id(gpu->agent),
               cell_of_id(gpu->absolute_index), cell_of_id(gpu->rank), ns[WORK_compute],
               ns[WORK_communication], ns[WORK_copy], ns[WORK_nothing], gpu->name,
               time_and_share(result, ns, WORK_compute),
               time_and_share(result, ns, WORK_communication),
               time_and_share(result, ns, WORK_copy), time_and_share(result, ns, WORK_nothing));
}

static uint64_t distance_of(const struct gpu_split *split, const uint64_t *mean_ns)
{
    uint64_t ns = 0;
    for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++)
        ns += MAX(split->ns[kind], mean_ns[kind]) - MIN(split->ns[kind], mean_ns[kind]);
    return ns;
}

static int furthest_first(const void *left, const void *right, void *mean_ns)
{
    return ORDER(distance_of(*(void *const *)right, mean_ns),
                 distance_of(*(void *const *)left, mean_ns));
}

void gpu_time_write(struct result *result, const struct gpu_time *time, unsigned limit)
{
    static const struct result_column columns[] = {
        {NULL, "Rank", COLUMN_ID},
        {"node", "Node", COLUMN_NAME},
        {NULL, "GPU", COLUMN_TEXT},
        {"agent", NULL, COLUMN_ID},
        {"absolute_index", NULL, COLUMN_ID},
        {"rank", NULL, COLUMN_ID},
        {"compute_ns", NULL, COLUMN_DURATION},
        {"communication_ns", NULL, COLUMN_DURATION},
        {"copy_ns", NULL, COLUMN_DURATION},
        {"nothing_ns", NULL, COLUMN_DURATION},
        {"model", "Model", COLUMN_NAME},
        {NULL, "         Compute", COLUMN_TEXT},
        {NULL, "   Communication", COLUMN_TEXT},
        {NULL, "          Copies", COLUMN_TEXT},
        {NULL, "         Nothing", COLUMN_TEXT},
    };
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_ptr_array_extend(shown, time->splits, NULL, NULL);
    bool is_text = result_is_text(result);
    bool is_cut = is_text && limit && shown->len > limit;
    RESULT_SECTION(result, "gpu_time", columns);
    result_heading(result, "GPU time%s",
                   shown->len ? ", from each GPU's first work to its last. Communication counts "
                                "only where no compute overlaps it."
                              : ": no kernel or copy");
    if (is_cut) {
        uint64_t mean_ns[WORK_KIND_COUNT];
        gpu_time_totals(time, mean_ns);
        for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++)
            mean_ns[kind] /= shown->len;
        result_line(result, "Of %s GPUs, these differ most from the mean.",
                    label_count(shown->len).text);
        write_split(result, NULL, NULL, mean_ns);
        g_ptr_array_sort_with_data(shown, furthest_first, mean_ns);
        g_ptr_array_set_size(shown, (int)limit);
    }
    for (unsigned i = 0; i < shown->len; i++) {
        const struct gpu_split *split = shown->pdata[i];
        write_split(result, is_text && time->nodes->len == 1 ? NULL : split->node->name,
                    split->device, split->ns);
    }
    result_end(result);
}
