#include "replay/analysis/idle/gaps.h"

#include "replay/analysis/gpu_work.h"
#include "replay/analysis/open_ranges.h"
#include "replay/base/numbers.h"
#include "replay/model/args.h"

/* What the label of a copy in the occupancy points at. */
struct copy_label {
    uint32_t thread;
    int32_t agent;
    char name[];
};

struct gpu_gaps {
    struct idle_gpu *result; /* Borrowed. */
    bool is_chosen;
    int32_t agent;              /* Its number in the run of the latest work. */
    bool has_kept_run;          /* One of the runs that --rank keeps has work on it. */
    struct occupancy occupancy; /* Here every kernel counts as compute. */
    struct occupancy kernels;   /* Compute kernels and collectives, within the window. */
    struct open_ranges copies;  /* Owns each `copy_label` until its copy has ended. */
    uint64_t gap_begin_ns;      /* Of the gap that is open, or 0. */
    struct event last_copy;     /* The one that ends last. Its only valid text is its name. */
    GString *last_copy_name;

    const struct idle_thread *owner;   /* The process of the kernel that ends last. */
    const struct idle_thread *evicted; /* The process of the latest eviction. */
    uint64_t evicted_until_ns;
    const char *eviction_name;
};

struct gap_finder {
    struct idle_node *node;
    GPtrArray *all_gpus;
    struct node_intervals *intervals;
    struct filter *filter;
    GPtrArray *gpus;     /* Of owned `struct gpu_gaps`, by the index of their device. */
    bool has_ended_wait; /* The present work has, so it is among the launches. */
};

static void gpu_free(void *item)
{
    struct gpu_gaps *gpu = item;
    occupancy_clear(&gpu->occupancy);
    occupancy_clear(&gpu->kernels);
    open_ranges_clear(&gpu->copies);
    g_string_free(gpu->last_copy_name, TRUE);
    g_free(gpu);
}

struct gap_finder *gap_finder_create(struct idle_node *node, GPtrArray *all_gpus,
                                     struct node_intervals *intervals, struct filter *filter)
{
    struct gap_finder finder = {node, all_gpus, intervals, filter,
                                .gpus = g_ptr_array_new_with_free_func(gpu_free)};
    return g_memdup2(&finder, sizeof finder);
}

void gap_finder_destroy(struct gap_finder *finder)
{
    g_ptr_array_unref(finder->gpus);
    g_free(finder);
}

static struct gpu_gaps *gpu_of(struct gap_finder *finder, uint32_t run, int32_t agent)
{
    const struct device *device = devices_find(finder->node->devices, run, agent);
    if (device->index < finder->gpus->len)
        return finder->gpus->pdata[device->index];
    struct idle_gpu result = {finder->node, device, .index = finder->all_gpus->len};
    struct gpu_gaps *gpu = g_new(struct gpu_gaps, 1);
    *gpu = (struct gpu_gaps){
        .result = g_memdup2(&result, sizeof result),
        .is_chosen = filter_keeps_id(finder->filter, FILTER_agent, agent),
        .copies.free_data = g_free,
        .last_copy_name = g_string_new(NULL),
    };
    g_ptr_array_add(finder->all_gpus, gpu->result);
    g_ptr_array_add(finder->gpus, gpu);
    return gpu;
}

/* The nearest time that is within the window. */
static uint64_t cut(const struct gap_finder *finder, uint64_t time_ns)
{
    return CLAMP(time_ns, finder->intervals->view.window.first_ns,
                 finder->intervals->view.window.last_ns);
}

/*
 * Accounts for the time up to `until_ns`. Only the last part of that can have nothing running, and
 * `wait_begin_ns` is set to where that part begins, or to `until_ns` if there is none.
 */
static int advance(struct gap_finder *finder, struct gpu_gaps *gpu, uint64_t until_ns,
                   uint64_t *wait_begin_ns, struct error *error)
{
    *wait_begin_ns = until_ns;
    struct occupancy_span span;
    while (occupancy_next(&gpu->occupancy, until_ns, &span)) {
        struct node_interval part = {INTERVAL_copy, .begin_ns = cut(finder, span.begin_ns),
                                     cut(finder, span.end_ns), .gpu = gpu->result->device->index};
        if (span.kind < WORK_copy) {
            gpu->result->busy_ns += part.end_ns - part.begin_ns;
            continue;
        }
        if (!gpu->gap_begin_ns)
            gpu->gap_begin_ns = span.begin_ns;
        if (span.kind == WORK_nothing) {
            *wait_begin_ns = span.begin_ns;
            break;
        }
        const struct copy_label *copy = GSIZE_TO_POINTER(span.label);
        part.thread = copy->thread;
        part.agent = copy->agent;
        part.name = copy->name;
        if (intervals_add(finder->intervals, &part, error) < 0)
            return -1;
    }
    return 0;
}

/*
 * The filter tests the work that ends a gap, as if that had the gap's GPU and the gap's length. It
 * gets a time within the gap too, so that --steps keeps the gap at the end of its last step.
 */
static bool keeps_gap(struct filter *filter, const struct gpu_gaps *gpu, const struct event *work,
                      uint64_t gap_ns, uint64_t time_ns)
{
    if (!filter->drops_rows)
        return true;
    struct event probe = *work;
    probe.agent = gpu->result->device->agent;
    probe.duration = gap_ns;
    probe.time = time_ns;
    bool has_fields = filter_keeps_fields(filter, &probe);
    return filter_keeps_name(filter, work->name) && has_fields;
}

/* Adds the wait that `work` ends, which may be empty. With `ends_gap` it also closes the gap. */
static int end_wait(struct gap_finder *finder, struct gpu_gaps *gpu, const struct event *work,
                    uint64_t begin_ns, bool ends_gap, struct error *error)
{
    struct node_intervals *intervals = finder->intervals;
    struct idle_gpu *result = gpu->result;
    uint64_t end_ns = gpu->occupancy.at_ns;
    struct unjoined_wait wait = {result, cut(finder, begin_ns), cut(finder, end_ns),
                                 .thread = intervals_thread(intervals, work)->number,
                                 .agent = gpu->agent};
    if (!ends_gap)
        return wait.end_ns > wait.begin_ns ? intervals_add_wait(intervals, &wait, work, error) : 0;

    uint64_t gap_ns = end_ns - gpu->gap_begin_ns;
    wait.gap_begin_ns = cut(finder, gpu->gap_begin_ns);
    gpu->gap_begin_ns = 0;
    if (wait.gap_begin_ns == wait.end_ns)
        return 0;
    result->gap_count++;
    result->idle_ns += wait.end_ns - wait.gap_begin_ns;
    struct node_interval whole = {INTERVAL_filtered,     .begin_ns = wait.gap_begin_ns,
                                  wait.end_ns,           wait.thread,
                                  result->device->index, .agent = gpu->agent};
    if (!keeps_gap(finder->filter, gpu, work, gap_ns, wait.end_ns - 1))
        return intervals_add(intervals, &whole, error);

    bool is_copy = work->type == EVENT_rocm_gpu_memory_copy_start;
    idle_totals_add_gap(
        intervals->totals,
        &(struct idle_gap){result, whole.begin_ns, whole.end_ns, work->name, is_copy,
                           .pid = work->pid, .tid = work->tid,
                           .rank = devices_rank_of(finder->node->devices, work->run)});
    whole.type = INTERVAL_gap;
    if (whole.begin_ns < wait.begin_ns && intervals_add(intervals, &whole, error) < 0)
        return -1;
    finder->has_ended_wait = true;
    return intervals_add_wait(intervals, &wait, work, error);
}

static void start_copy(struct gap_finder *finder, struct gpu_gaps *gpu, const struct event *copy)
{
    uint64_t end_ns = event_last_ns(copy);
    if (end_ns >= gpu->occupancy.work.last_ns) {
        gpu->last_copy = *copy;
        gpu->last_copy.name = g_string_assign(gpu->last_copy_name, copy->name)->str;
        gpu->last_copy.src_agent = EVENT_UNKNOWN;
    }
    size_t size = strlen(copy->name) + 1;
    struct copy_label *label = g_malloc(sizeof *label + size);
    label->thread = intervals_thread(finder->intervals, copy)->number;
    label->agent = gpu->agent;
    memcpy(label->name, copy->name, size);
    occupancy_add(&gpu->occupancy, WORK_copy, copy->time, end_ns, GPOINTER_TO_SIZE(label));
    open_ranges_push(&gpu->copies, copy->time, end_ns, label);
}

/* Counts the part of a busy time in which the queues of the kernel's process were evicted. */
static void count_evicted(struct gap_finder *finder, struct gpu_gaps *gpu, uint64_t begin_ns,
                          uint64_t end_ns)
{
    begin_ns = cut(finder, begin_ns);
    end_ns = cut(finder, MIN(end_ns, gpu->evicted_until_ns));
    if (end_ns <= begin_ns || gpu->evicted != gpu->owner)
        return;
    gpu->result->evicted_busy_ns += end_ns - begin_ns;
    if (!gpu->result->eviction_name)
        gpu->result->eviction_name = gpu->eviction_name;
}

static void start_kernel(struct gap_finder *finder, struct gpu_gaps *gpu,
                         const struct event *kernel)
{
    const struct idle_thread *process = intervals_thread(finder->intervals, kernel)->process;
    uint64_t end_ns = event_last_ns(kernel);
    uint64_t new_ns = occupancy_add(&gpu->occupancy, WORK_compute, kernel->time, end_ns, 0);
    if (new_ns)
        gpu->owner = process;
    count_evicted(finder, gpu, end_ns - new_ns, end_ns);
    enum work_kind kind = work_kind_of(kernel);
    if (kind < WORK_copy)
        occupancy_add(&gpu->kernels, kind, cut(finder, kernel->time), cut(finder, end_ns), 0);
}

static int add_to_gpu(struct gap_finder *finder, int32_t agent, const struct event *work,
                      struct error *error)
{
    struct gpu_gaps *gpu = gpu_of(finder, work->run, agent);
    bool is_kernel = work->type == EVENT_rocm_gpu_kernel_dispatch_start;
    if (!gpu->is_chosen)
        return 0;
    gpu->agent = agent;
    gpu->has_kept_run |= filter_keeps_run(finder->filter, work->run);
    uint64_t wait_begin_ns;
    if (advance(finder, gpu, work->time, &wait_begin_ns, error) < 0 ||
        (gpu->gap_begin_ns && end_wait(finder, gpu, work, wait_begin_ns, is_kernel, error) < 0))
        return -1;
    if (is_kernel)
        start_kernel(finder, gpu, work);
    else
        start_copy(finder, gpu, work);
    return 0;
}

int gap_finder_add(struct gap_finder *finder, const struct event *work, struct error *error)
{
    if (work->type == EVENT_rocm_gpu_kernel_dispatch_start) {
        finder->has_ended_wait = false;
        if (add_to_gpu(finder, work->agent, work, error) < 0)
            return -1;
        return finder->has_ended_wait ? 0 : intervals_add_kernel(finder->intervals, work, error);
    }
    if (work->agent != EVENT_UNKNOWN && add_to_gpu(finder, work->agent, work, error) < 0)
        return -1;
    /* A copy between two GPUs counts for both. */
    bool has_peer = work->src_agent != work->agent && work->src_agent != EVENT_UNKNOWN &&
                    g_str_equal(work->src_agent_type, "GPU");
    return has_peer ? add_to_gpu(finder, work->src_agent, work, error) : 0;
}

static int add_driver_event(struct gap_finder *finder, struct gpu_gaps *gpu,
                            const struct event *event, struct error *error)
{
    uint64_t end_ns = event_last_ns(event);
    if (strcasestr(event->name, "evict") && end_ns > gpu->evicted_until_ns) {
        uint64_t begin_ns = MAX(event->time, gpu->evicted_until_ns);
        gpu->evicted = intervals_thread(finder->intervals, event)->process;
        gpu->evicted_until_ns = end_ns;
        /* The driver has only a few names for evictions. */
        gpu->eviction_name = g_intern_string(event->name);
        count_evicted(finder, gpu, begin_ns, gpu->occupancy.queues[WORK_compute].until_ns);
    }
    return intervals_add_driver_event(finder->intervals, event, gpu->result, error);
}

int gap_finder_add_driver_event(struct gap_finder *finder, const struct event *event,
                                struct error *error)
{
    size_t size;
    const char *agent = args_find(event->args, "agent", &size);
    if (agent && g_ascii_isdigit(*agent)) {
        int32_t number = (int32_t)strtol(agent, NULL, 10);
        return add_driver_event(finder, gpu_of(finder, event->run, number), event, error);
    }
    for (unsigned i = 0; i < finder->gpus->len; i++) {
        if (add_driver_event(finder, finder->gpus->pdata[i], event, error) < 0)
            return -1;
    }
    return 0;
}

static int by_number(const void *left, const void *right)
{
    const struct device *a = (*(const struct idle_gpu *const *)left)->device;
    const struct device *b = (*(const struct idle_gpu *const *)right)->device;
    if (a->agent != b->agent)
        return a->agent < b->agent ? -1 : 1;
    return ORDER(a->absolute_index, b->absolute_index);
}

int gap_finder_finish(struct gap_finder *finder, struct error *error)
{
    for (unsigned i = 0; i < finder->gpus->len; i++) {
        struct gpu_gaps *gpu = finder->gpus->pdata[i];
        struct window work = gpu->occupancy.work;
        uint64_t wait_begin_ns;
        if (advance(finder, gpu, work.last_ns, &wait_begin_ns, error) < 0 ||
            (gpu->gap_begin_ns &&
             end_wait(finder, gpu, &gpu->last_copy, wait_begin_ns, true, error) < 0))
            return -1;
        gpu->result->span = (struct window){cut(finder, work.first_ns), cut(finder, work.last_ns)};
        occupancy_advance(&gpu->kernels, gpu->kernels.work.last_ns);
        gpu->result->communication_ns = gpu->kernels.total_ns[WORK_communication];
        if (gpu->has_kept_run &&
            window_meets(&finder->intervals->view.window, work.first_ns, work.last_ns))
            g_ptr_array_add(finder->node->gpus, gpu->result);
    }
    g_ptr_array_sort(finder->node->gpus, by_number);
    return 0;
}
