#include "replay/cli/inventory.h"

#include <string.h>

static guint tally_hash(const void *key)
{
    const struct tally *tally = key;
    return g_direct_hash(tally->category) + 31 * (guint)tally->number + 8191 * (guint)tally->pid +
           tally->kind;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int tally_compare(const struct tally *a, const struct tally *b)
{
    const int orders[] = {
        ORDER(a->channel, b->channel),
        a->category == b->category ? 0 : strcmp(a->category, b->category),
        ORDER(a->kind, b->kind),
        ORDER(a->run, b->run),
        ORDER(a->pid, b->pid),
        ORDER(a->agent, b->agent),
        ORDER(a->number, b->number),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        if (orders[i])
            return orders[i];
    }
    return 0;
}

static gboolean tally_equal(const void *a, const void *b)
{
    return tally_compare(a, b) == 0;
}

void inventory_init(struct inventory *inventory)
{
    inventory->facts = g_array_new(FALSE, FALSE, sizeof(struct event));
    inventory->tallies = g_hash_table_new_full(tally_hash, tally_equal, g_free, NULL);
    inventory->texts = g_string_chunk_new(4096);
}

void inventory_clear(struct inventory *inventory)
{
    g_array_unref(inventory->facts);
    g_hash_table_destroy(inventory->tallies);
    g_string_chunk_free(inventory->texts);
}

static void add_fact(struct inventory *inventory, struct event fact)
{
    event_keep_texts(&fact, inventory->texts);
    g_array_append_val(inventory->facts, fact);
}

/* `row` has the key, and the times of one row. */
static void count(struct inventory *inventory, struct tally row, enum row_kind kind, int64_t number)
{
    row.kind = kind;
    row.number = number;
    struct tally *tally = g_hash_table_lookup(inventory->tallies, &row);
    if (!tally) {
        tally = g_memdup2(&row, sizeof row);
        g_hash_table_add(inventory->tallies, tally);
    }
    tally->count++;
    tally->last_ns = MAX(tally->last_ns, row.last_ns);
}

void inventory_add(struct inventory *inventory, const struct event *event)
{
    if (event->type == EVENT_rocm_info_run || event->type == EVENT_rocm_info_node ||
        event->type == EVENT_rocm_info_process || event->type == EVENT_rocm_info_agent)
        add_fact(inventory, *event);

    const struct event_class *class = &event_classes[event->type];
    bool is_start = event_is_start(event->type);
    if (!is_start && class->layout != LAYOUT_instant && class->layout != LAYOUT_counter_value)
        return;
    /* A counter value has no category, and its name serves as well. */
    const char *category = class->layout == LAYOUT_counter_value ? event->name : event->category;
    struct tally row = {
        .channel = class->channel,
        .category = g_string_chunk_insert_const(inventory->texts, category),
        .first_ns = event->time,
        .last_ns = event->time + (is_start ? event->duration : 0),
    };
    count(inventory, row, ROW_TOTAL, 0);
    row.run = event->run;
    row.pid = event->pid;
    count(inventory, row, ROW_THREAD, event->tid);
    if (!is_start || class->layout == LAYOUT_call_start)
        return;
    if (event->stream_id != EVENT_UNKNOWN)
        count(inventory, row, ROW_STREAM, event->stream_id);
    row.agent = event->agent;
    if (event->queue_id != EVENT_UNKNOWN)
        count(inventory, row, ROW_QUEUE, event->queue_id);
}

static int compare_pointed(const void *left, const void *right)
{
    return tally_compare(*(struct tally *const *)left, *(struct tally *const *)right);
}

GPtrArray *inventory_sorted(const struct inventory *inventory)
{
    GPtrArray *sorted = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, inventory->tallies);
    for (void *tally; g_hash_table_iter_next(&each, &tally, NULL);)
        g_ptr_array_add(sorted, tally);
    g_ptr_array_sort(sorted, compare_pointed);
    return sorted;
}
