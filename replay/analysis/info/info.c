#include "replay/analysis/info/info.h"

#include <string.h>

#include "replay/base/hash.h"

static guint count_hash(const void *key)
{
    const struct row_count *count = key;
    uint64_t place = (uint64_t)count->pid << 32 ^ (uint64_t)count->number << 2 ^ count->scope;
    return (guint)(hash_number((uintptr_t)count->category, place) >> 32);
}

#define ORDER(member) ((a->member > b->member) - (a->member < b->member))

static int count_compare(const struct row_count *a, const struct row_count *b)
{
    int by_category = a->category == b->category ? 0 : strcmp(a->category, b->category);
    const int orders[] = {ORDER(channel), by_category,  ORDER(scope), ORDER(run),
                          ORDER(pid),     ORDER(agent), ORDER(number)};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        if (orders[i])
            return orders[i];
    }
    return 0;
}

static gboolean count_equal(const void *left, const void *right)
{
    const struct row_count *a = left;
    const struct row_count *b = right;
    return a->category == b->category && a->number == b->number && a->scope == b->scope &&
           a->pid == b->pid && a->run == b->run && a->agent == b->agent && a->channel == b->channel;
}

static int compare_pointers(const void *left, const void *right)
{
    return count_compare(*(void *const *)left, *(void *const *)right);
}

static void contents_free(void *item)
{
    struct node_contents *contents = item;
    g_array_unref(contents->facts);
    g_ptr_array_unref(contents->counts);
    g_hash_table_destroy(contents->index);
    g_string_chunk_free(contents->texts);
    g_free(contents);
}

GPtrArray *info_create(void)
{
    return g_ptr_array_new_with_free_func(contents_free);
}

static struct node_contents *current_node(GPtrArray *nodes)
{
    return nodes->pdata[nodes->len - 1];
}

static int begin_node(void *nodes, const struct node_view *view, struct error *error G_GNUC_UNUSED)
{
    struct node_contents contents = {
        .node = view->node,
        .events = read_stats_total_events(view->stats),
        .span = view->stats->kept,
        .facts = g_array_new(FALSE, FALSE, sizeof(struct event)),
        .counts = g_ptr_array_new_with_free_func(g_free),
        .index = g_hash_table_new(count_hash, count_equal),
        .texts = g_string_chunk_new(4096),
    };
    g_ptr_array_add(nodes, g_memdup2(&contents, sizeof contents));
    return 0;
}

/* `row` has the rest of the key, and the times of the row to count. */
static void count_row(struct node_contents *contents, struct row_count row, enum count_scope scope,
                      int64_t number)
{
    row.scope = scope;
    row.number = number;
    struct row_count **recent = &contents->recent[count_hash(&row) % RECENT_COUNTS];
    struct row_count *count = *recent && count_equal(*recent, &row)
                                  ? *recent
                                  : g_hash_table_lookup(contents->index, &row);
    if (!count) {
        count = g_memdup2(&row, sizeof row);
        g_hash_table_add(contents->index, count);
        g_ptr_array_add(contents->counts, count);
    }
    *recent = count;
    count->rows++;
    count->last_ns = MAX(count->last_ns, row.last_ns);
}

static int add_event(void *nodes, const struct event *event, struct error *error G_GNUC_UNUSED)
{
    struct node_contents *contents = current_node(nodes);
    if (event->type == EVENT_rocm_info_run || event->type == EVENT_rocm_info_node ||
        event->type == EVENT_rocm_info_process || event->type == EVENT_rocm_info_agent) {
        struct event fact = *event;
        event_keep_texts(&fact, contents->texts);
        g_array_append_val(contents->facts, fact);
    }
    const struct event_class *class = &event_classes[event->type];
    if (class->channel == CHANNEL_info)
        return 0;
    /* A counter value has no category, and its name serves as well. */
    const char *category = class->layout == LAYOUT_counter_value ? event->name : event->category;
    const char **interned = &contents->recent_categories[class->channel];
    if (!*interned || !g_str_equal(*interned, category))
        *interned = g_string_chunk_insert_const(contents->texts, category);
    struct row_count row = {class->channel, *interned, .first_ns = event->time,
                            .last_ns = event_last_ns(event)};
    count_row(contents, row, COUNT_TOTAL, 0);
    row.run = event->run;
    row.pid = event->pid;
    count_row(contents, row, COUNT_THREAD, event->tid);
    if (!event_is_start(event->type) || class->layout == LAYOUT_call_start)
        return 0;
    if (event->stream_id != EVENT_UNKNOWN)
        count_row(contents, row, COUNT_STREAM, event->stream_id);
    row.agent = event->agent;
    if (event->queue_id != EVENT_UNKNOWN)
        count_row(contents, row, COUNT_QUEUE, event->queue_id);
    return 0;
}

static int end_node(void *nodes, const struct node_view *view G_GNUC_UNUSED,
                    struct error *error G_GNUC_UNUSED)
{
    g_ptr_array_sort(current_node(nodes)->counts, compare_pointers);
    return 0;
}

struct analysis info_analysis(GPtrArray *nodes)
{
    /* It reads the arguments so that its remarks on them are those of a replay. */
    return (struct analysis){.channels = CHANNELS_ALL,
                             .needs_args = true,
                             .skips_ends = true,
                             .context = nodes,
                             .begin_node = begin_node,
                             .event = add_event,
                             .end_node = end_node};
}
