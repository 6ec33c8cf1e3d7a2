#include "replay/filter/selection.h"

#include "replay/base/numbers.h"

struct range_list {
    struct entity_key key;
    GArray *ranges; /* Owned: of `struct window`. */
};

struct selection {
    GHashTable *lists;
};

static void list_free(void *list)
{
    g_array_unref(((struct range_list *)list)->ranges);
    g_free(list);
}

struct selection *selection_create(void)
{
    return g_memdup2(&(struct selection){entity_table_new(list_free)}, sizeof(struct selection));
}

void selection_destroy(struct selection *selection)
{
    g_hash_table_destroy(selection->lists);
    g_free(selection);
}

static void append(GArray *ranges, struct window range)
{
    struct window *last =
        ranges->len ? &g_array_index(ranges, struct window, ranges->len - 1) : NULL;
    if (last && range.first_ns >= last->first_ns && range.first_ns <= last->last_ns + 1)
        last->last_ns = MAX(last->last_ns, range.last_ns);
    else
        g_array_append_val(ranges, range);
}

void selection_add(struct selection *selection, struct entity_key key, struct window range)
{
    struct range_list *list = entity_table_get(selection->lists, &key, sizeof *list);
    if (!list->ranges)
        list->ranges = g_array_new(FALSE, FALSE, sizeof(struct window));
    append(list->ranges, range);
}

static int by_start(const void *left, const void *right)
{
    uint64_t a = ((const struct window *)left)->first_ns;
    uint64_t b = ((const struct window *)right)->first_ns;
    return ORDER(a, b);
}

static void seal_list(void *key G_GNUC_UNUSED, void *value, void *unused G_GNUC_UNUSED)
{
    struct range_list *list = value;
    g_autoptr(GArray) ranges = list->ranges;
    g_array_sort(ranges, by_start);
    list->ranges = g_array_new(FALSE, FALSE, sizeof(struct window));
    for (unsigned i = 0; i < ranges->len; i++)
        append(list->ranges, g_array_index(ranges, struct window, i));
}

void selection_seal(struct selection *selection)
{
    g_hash_table_foreach(selection->lists, seal_list, NULL);
}

struct window selection_bounds(const struct selection *selection, struct entity_key key)
{
    const struct range_list *list = g_hash_table_lookup(selection->lists, &key);
    if (!list)
        return (struct window){0};
    const struct window *ranges = (const void *)list->ranges->data;
    return (struct window){ranges[0].first_ns, ranges[list->ranges->len - 1].last_ns};
}

/* True if one range of the key holds both values. */
static bool holds(const struct selection *selection, struct entity_key key, uint64_t first,
                  uint64_t last)
{
    const struct range_list *list = g_hash_table_lookup(selection->lists, &key);
    const struct window *ranges = list ? (const void *)list->ranges->data : NULL;
    unsigned low = 0;
    for (unsigned high = list ? list->ranges->len : 0; low < high;) {
        unsigned middle = low + (high - low) / 2;
        if (ranges[middle].first_ns <= first)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && last <= ranges[low - 1].last_ns;
}

bool selection_is_within(const struct selection *selection, const struct event *event)
{
    const struct event_class *class = &event_classes[event->type];
    struct entity_key key = {event->run, event->pid, SELECTION_dispatches, 0, 0};
    if (class->layout == LAYOUT_counter_value)
        return holds(selection, key, (uint64_t)event->dispatch_id, (uint64_t)event->dispatch_id);
    key.kind = SELECTION_correlations;
    if (event_starts_on_gpu(event->type) ||
        (event->tid == EVENT_UNKNOWN && class->channel != CHANNEL_analysis))
        return holds(selection, key, event->correlation_id, event->correlation_id);
    /* An enclosing range may start at the same time, so a marker must end within the range too. */
    key.kind = SELECTION_range_times;
    key.number = event->tid;
    bool must_end = class->channel == CHANNEL_marker && event_last_ns(event) > event->time;
    return holds(selection, key, event->time, must_end ? event_last_ns(event) - 1 : event->time);
}

bool selection_is_in_steps(const struct selection *selection, const struct event *event)
{
    struct entity_key key = {event->run, event->pid, SELECTION_host_steps, 0, 0};
    enum layout layout = event_classes[event->type].layout;
    if (event_starts_on_gpu(event->type) || layout == LAYOUT_counter_value ||
        (layout == LAYOUT_analysis_start && event->agent != EVENT_UNKNOWN))
        key = (struct entity_key){event->run, event->pid, SELECTION_gpu_steps, event->agent, 0};
    if (!g_hash_table_contains(selection->lists, &key))
        key = (struct entity_key){event->run, .kind = SELECTION_node_steps};
    return holds(selection, key, event->time, event->time);
}
