#include "replay/analysis/info/info.h"

#include <string.h>

#include "replay/base/hash.h"
#include "replay/base/numbers.h"

enum {
    RECENT_COUNTS = 1024
};

/* Counts by key. */
struct count_table {
    GHashTable *set;                         /* Of `struct row_count`, which it owns. */
    struct row_count *recent[RECENT_COUNTS]; /* A cache in front of the set. */
    GStringChunk *texts;
};

/* All is owned. */
struct info {
    GPtrArray *nodes;
    bool counts_during_load;
    /* For each of the reader's threads, what it has counted of the node in hand, without totals. */
    struct count_table *tables[WORKERS_MAX];
};

static guint count_hash(const void *key)
{
    const struct row_count *count = key;
    uint64_t place = (uint64_t)count->pid << 32 ^ (uint64_t)count->number << 2 ^ count->scope;
    return (guint)(hash_number((uintptr_t)count->category, place) >> 32);
}

static int count_compare(const struct row_count *a, const struct row_count *b)
{
    int by_category = a->category == b->category ? 0 : strcmp(a->category, b->category);
    return FIRST_ORDER(ORDER(a->channel, b->channel), by_category, ORDER(a->scope, b->scope),
                       ORDER(a->run, b->run), ORDER(a->pid, b->pid), ORDER(a->agent, b->agent),
                       ORDER(a->number, b->number));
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
    g_string_chunk_free(contents->texts);
    g_free(contents);
}

static void table_free(struct count_table *table)
{
    g_hash_table_destroy(table->set);
    g_string_chunk_free(table->texts);
    g_free(table);
}

struct info *info_create(void)
{
    struct info *info = g_new0(struct info, 1);
    info->nodes = g_ptr_array_new_with_free_func(contents_free);
    return info;
}

void info_destroy(struct info *info)
{
    for (unsigned i = 0; i < WORKERS_MAX; i++)
        g_clear_pointer(&info->tables[i], table_free);
    g_ptr_array_unref(info->nodes);
    g_free(info);
}

const GPtrArray *info_nodes(const struct info *info)
{
    return info->nodes;
}

/* Adds to the count that has the same key, and returns that. */
static inline struct row_count *add_count(GHashTable *set, struct row_count *count,
                                          const struct row_count *part)
{
    if (!count || !count_equal(count, part))
        count = g_hash_table_lookup(set, part);
    if (!count) {
        count = g_memdup2(part, sizeof *part);
        g_hash_table_add(set, count);
        return count;
    }
    count->rows += part->rows;
    count->first_ns = MIN(count->first_ns, part->first_ns);
    count->last_ns = MAX(count->last_ns, part->last_ns);
    return count;
}

/* Counts one row of a scope. `category` is the event's text, and `row` gets the table's copy. */
static inline void count_row(struct count_table *table, struct row_count *row, const char *category,
                             enum count_scope scope, int64_t number)
{
    row->category = category;
    row->scope = scope;
    row->number = number;
    struct row_count **recent = &table->recent[count_hash(row) % RECENT_COUNTS];
    bool is_known = *recent && strcmp((*recent)->category, category) == 0;
    row->category =
        is_known ? (*recent)->category : g_string_chunk_insert_const(table->texts, category);
    *recent = add_count(table->set, *recent, row);
}

static void count_event(void *context, unsigned worker, const struct event *event)
{
    struct info *info = context;
    struct count_table *table = info->tables[worker];
    if (!table) {
        table = info->tables[worker] = g_new0(struct count_table, 1);
        table->set = g_hash_table_new_full(count_hash, count_equal, g_free, NULL);
        table->texts = g_string_chunk_new(1024);
    }
    const struct event_class *class = &event_classes[event->type];
    /* A counter value has no category, and its name serves as well. */
    const char *category = class->layout == LAYOUT_counter_value ? event->name : event->category;
    category = *category ? category : EVENT_NO_TEXT;
    struct row_count row = {class->channel,          .run = event->run,
                            .pid = event->pid,       .rows = 1,
                            .first_ns = event->time, .last_ns = event_last_ns(event)};
    count_row(table, &row, category, COUNT_THREAD, event->tid);
    if (!event_is_start(event->type) || class->layout == LAYOUT_call_start)
        return;
    if (event->stream_id != EVENT_UNKNOWN)
        count_row(table, &row, category, COUNT_STREAM, event->stream_id);
    row.agent = event->agent;
    if (event->queue_id != EVENT_UNKNOWN)
        count_row(table, &row, category, COUNT_QUEUE, event->queue_id);
}

static gboolean is_of_run(void *count, void *value G_GNUC_UNUSED, void *run)
{
    return ((const struct row_count *)count)->run == *(const uint32_t *)run;
}

static void forget_run(void *context, uint32_t run)
{
    struct info *info = context;
    for (struct count_table **table = info->tables; table < info->tables + WORKERS_MAX; table++) {
        if (!*table)
            continue;
        g_hash_table_foreach_remove((*table)->set, is_of_run, &run);
        memset((*table)->recent, 0, sizeof(*table)->recent);
    }
}

static struct node_contents *current_node(const struct info *info)
{
    return info->nodes->pdata[info->nodes->len - 1];
}

static int begin_node(void *context, const struct node_view *view,
                      struct error *error G_GNUC_UNUSED)
{
    struct info *info = context;
    struct node_contents contents = {
        .node = view->node,
        .events = read_stats_total_events(view->stats),
        .span = view->stats->kept,
        .facts = g_array_new(FALSE, FALSE, sizeof(struct event)),
        .counts = g_ptr_array_new_with_free_func(g_free),
        .texts = g_string_chunk_new(4096),
    };
    g_ptr_array_add(info->nodes, g_memdup2(&contents, sizeof contents));
    return 0;
}

static int add_event(void *info, const struct event *event, struct error *error G_GNUC_UNUSED)
{
    if (event_classes[event->type].channel != CHANNEL_info) {
        if (!((struct info *)info)->counts_during_load)
            count_event(info, 0, event);
    } else if (event->type == EVENT_rocm_info_run || event->type == EVENT_rocm_info_node ||
               event->type == EVENT_rocm_info_process || event->type == EVENT_rocm_info_agent) {
        struct event fact = *event;
        event_keep_texts(&fact, current_node(info)->texts);
        g_array_append_val(current_node(info)->facts, fact);
    }
    return 0;
}

static void merge_table(struct node_contents *contents, GHashTable *sums,
                        const struct count_table *table)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, table->set);
    for (void *item; g_hash_table_iter_next(&each, &item, NULL);) {
        struct row_count part = *(struct row_count *)item;
        part.category = g_string_chunk_insert_const(contents->texts, part.category);
        add_count(sums, NULL, &part);
        if (part.scope == COUNT_THREAD)
            add_count(sums, NULL,
                      &(struct row_count){part.channel, part.category, COUNT_TOTAL,
                                          .rows = part.rows, .first_ns = part.first_ns,
                                          .last_ns = part.last_ns});
    }
}

static int end_node(void *context, const struct node_view *view G_GNUC_UNUSED,
                    struct error *error G_GNUC_UNUSED)
{
    struct info *info = context;
    struct node_contents *contents = current_node(info);
    g_autoptr(GHashTable) sums = g_hash_table_new(count_hash, count_equal);
    for (unsigned i = 0; i < WORKERS_MAX; i++) {
        if (info->tables[i])
            merge_table(contents, sums, info->tables[i]);
        g_clear_pointer(&info->tables[i], table_free);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (void *count; g_hash_table_iter_next(&each, &count, NULL);)
        g_ptr_array_add(contents->counts, count);
    g_ptr_array_sort(contents->counts, compare_pointers);
    return 0;
}

struct analysis info_analysis(struct info *info, struct read_settings *settings)
{
    info->counts_during_load = !settings->filter->drops_rows;
    if (info->counts_during_load) {
        settings->take_unsorted = count_event;
        settings->forget_unsorted = forget_run;
        settings->unsorted_context = info;
    }
    /* It reads the arguments so that its remarks on them are those of a replay. */
    return (struct analysis){
        .channels = CHANNELS_ALL,
        .needs_args = true,
        .skips_ends = true,
        .is_light = info->counts_during_load,
        .context = info,
        .begin_node = begin_node,
        .event = add_event,
        .end_node = end_node,
    };
}
