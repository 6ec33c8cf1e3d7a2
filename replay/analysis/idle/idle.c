#include "replay/analysis/idle/idle.h"

#include <inttypes.h>

#include "replay/analysis/idle/attribute.h"
#include "replay/analysis/idle/gaps.h"

#define WORK_CHANNELS (1U << CHANNEL_kernel_dispatch | 1U << CHANNEL_memory_copy)

/* The channels that cannot hold a call, a marker, GPU work or an event of the driver. */
#define UNUSED_CHANNELS                                                                       \
    (1U << CHANNEL_memory_allocation | 1U << CHANNEL_scratch_memory | 1U << CHANNEL_counter | \
     1U << CHANNEL_sample | 1U << CHANNEL_python | 1U << CHANNEL_analysis)

struct listener_entry {
    idle_listener *function;
    void *context;
};

/* All is owned, but the settings. */
struct idle {
    const struct read_settings *settings;
    GPtrArray *all_nodes, *all_gpus; /* Including those that the filter does not choose. */
    GPtrArray *nodes;
    GPtrArray *state_sets; /* One for each node. */
    GArray *listeners;
    thread_listener *on_thread; /* Or NULL. */
    void *thread_context;
    const uint64_t *tag; /* Borrowed; or NULL. */
    struct idle_totals *totals;

    /* Of the node that is being read: */
    struct idle_node *node;
    unsigned first_gpu; /* In `all_gpus`. */
    struct node_intervals *intervals;
    struct gap_finder *finder;
};

static void node_free(void *item)
{
    struct idle_node *node = item;
    devices_destroy(node->devices);
    g_ptr_array_unref(node->gpus);
    g_free(node);
}

struct idle *idle_create(const struct read_settings *settings, unsigned top)
{
    struct idle idle = {
        .settings = settings,
        .all_nodes = g_ptr_array_new_with_free_func(node_free),
        .all_gpus = g_ptr_array_new_with_free_func(g_free),
        .nodes = g_ptr_array_new(),
        .state_sets = g_ptr_array_new_with_free_func((GDestroyNotify)state_set_destroy),
        .listeners = g_array_new(FALSE, FALSE, sizeof(struct listener_entry)),
        .totals = idle_totals_create(settings->temp_dir, top),
    };
    return g_memdup2(&idle, sizeof idle);
}

void idle_destroy(struct idle *idle)
{
    if (!idle)
        return;
    g_clear_pointer(&idle->finder, gap_finder_destroy);
    g_clear_pointer(&idle->intervals, intervals_destroy);
    idle_totals_destroy(idle->totals);
    g_array_unref(idle->listeners);
    g_ptr_array_unref(idle->state_sets);
    g_ptr_array_unref(idle->nodes);
    g_ptr_array_unref(idle->all_gpus);
    g_ptr_array_unref(idle->all_nodes);
    g_free(idle);
}

void idle_listen(struct idle *idle, idle_listener *listener, void *context)
{
    g_array_append_vals(idle->listeners, &(struct listener_entry){listener, context}, 1);
}

void idle_listen_to_threads(struct idle *idle, thread_listener *listener, void *context)
{
    idle->on_thread = listener;
    idle->thread_context = context;
}

void idle_tag_markers(struct idle *idle, const uint64_t *tag)
{
    idle->tag = tag;
}

static int begin_node(void *context, const struct node_view *view,
                      struct error *error G_GNUC_UNUSED)
{
    struct idle *idle = context;
    struct window span = {MAX(view->span.first_ns, view->window.first_ns),
                          MIN(view->span.last_ns, view->window.last_ns)};
    struct idle_node node = {view->node, view->index,       view->clock,     view->source,
                             span,       g_ptr_array_new(), devices_create()};
    idle->node = g_memdup2(&node, sizeof node);
    g_ptr_array_add(idle->all_nodes, idle->node);
    idle->first_gpu = idle->all_gpus->len;
    idle->intervals = intervals_create(idle->settings, view, idle->totals);
    idle->intervals->on_thread = idle->on_thread;
    idle->intervals->thread_context = idle->thread_context;
    idle->finder = gap_finder_create(idle->node, idle->all_gpus, idle->intervals, view->filter);
    return 0;
}

static int take_event(void *context, const struct event *event, struct error *error)
{
    struct idle *idle = context;
    enum channel channel = event_classes[event->type].channel;
    if (launches_is_api_call(event))
        return intervals_add_call(idle->intervals, event, error);
    if (channel == CHANNEL_marker)
        return intervals_add_marker(idle->intervals, event, idle->tag ? *idle->tag : 0, error);
    if (channel == CHANNEL_kfd && event_is_start(event->type))
        return gap_finder_add_driver_event(idle->finder, event, error);
    if (channel == CHANNEL_info)
        devices_describe(idle->node->devices, event);
    return event_starts_on_gpu(event->type) ? gap_finder_add(idle->finder, event, error) : 0;
}

static int take_interval(void *context, const struct idle_interval *interval, struct error *error)
{
    struct idle *idle = context;
    struct idle_gpu *gpu = idle->all_gpus->pdata[interval->gpu->index];
    gpu->kind_ns[interval->cause.kind] += interval->cause.ns;
    idle_totals_add_interval(idle->totals, interval);
    for (unsigned i = 0; i < idle->listeners->len; i++) {
        struct listener_entry *listener = &g_array_index(idle->listeners, struct listener_entry, i);
        if (listener->function(listener->context, interval, error) < 0)
            return -1;
    }
    return 0;
}

static int check_sums(const struct idle_gpu *gpu, struct error *error)
{
    uint64_t ns = 0;
    for (enum idle_kind kind = 0; kind < IDLE_KIND_COUNT; kind++)
        ns += gpu->kind_ns[kind];
    if (ns == gpu->idle_ns && ns + gpu->busy_ns == gpu->span.last_ns - gpu->span.first_ns)
        return 0;
    return fail(error, "GPU %d was idle for %" PRIu64 " ns, but the causes add up to %" PRIu64,
                gpu->device->agent, gpu->idle_ns, ns);
}

static int end_events(void *context, struct error *error)
{
    struct idle *idle = context;
    if (gap_finder_finish(idle->finder, error) < 0)
        return -1;
    return idle->node->gpus->len > 0 ? intervals_seal(idle->intervals, error) : 0;
}

static int end_node(void *context, const struct node_view *view G_GNUC_UNUSED, struct error *error)
{
    struct idle *idle = context;
    struct state_set *states = state_set_create();
    g_ptr_array_add(idle->state_sets, states);
    const GPtrArray *chosen = idle->node->gpus;
    if (chosen->len > 0) {
        if (attribute_gaps(
                idle->intervals, (struct idle_gpu *const *)idle->all_gpus->pdata + idle->first_gpu,
                idle->all_gpus->len - idle->first_gpu, states, take_interval, idle, error) < 0)
            return -1;
        g_ptr_array_add(idle->nodes, idle->node);
    }
    g_clear_pointer(&idle->finder, gap_finder_destroy);
    g_clear_pointer(&idle->intervals, intervals_destroy);
    for (unsigned i = 0; i < chosen->len; i++) {
        if (check_sums(chosen->pdata[i], error) < 0)
            return -1;
    }
    return 0;
}

static int finish(void *context, struct error *error)
{
    struct idle *idle = context;
    return idle_totals_finish(idle->totals, idle->settings->progress, error);
}

struct analysis idle_analysis(struct idle *idle)
{
    return (struct analysis){
        .channels = ~UNUSED_CHANNELS,
        .required_channels = WORK_CHANNELS,
        /* A row that the user's filter drops can still be the cause of a gap that it keeps. */
        .is_unfiltered = true,
        .needs_clock = true,
        .skips_ends = true,
        .context = idle,
        .begin_node = begin_node,
        .event = take_event,
        .end_events = end_events,
        .end_node = end_node,
        .finish = finish,
    };
}

const GPtrArray *idle_nodes(const struct idle *idle)
{
    return idle->nodes;
}

const GArray *idle_gpu_causes(struct idle *idle, const struct idle_gpu *gpu, struct error *error)
{
    return idle_totals_gpu_causes(idle->totals, gpu, error);
}

uint64_t idle_seek_gaps(struct idle *idle, const struct idle_node *node)
{
    return idle_totals_seek_gaps(idle->totals, node);
}

int idle_next_gap(struct idle *idle, const struct idle_gap **gap, struct error *error)
{
    return idle_totals_next_gap(idle->totals, gap, error);
}
