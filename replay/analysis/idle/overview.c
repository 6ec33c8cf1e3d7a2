#include "replay/analysis/idle/overview.h"

#include "replay/analysis/top_list.h"
#include "replay/base/hash.h"
#include "replay/base/numbers.h"

static void add_ns(void *sum, const void *part)
{
    *(uint64_t *)sum = capped_sum(*(uint64_t *)sum, *(const uint64_t *)part);
}

static int add_gpu(struct idle_overview *overview, struct group_by *sums, struct idle *idle,
                   struct idle_gpu *gpu, struct error *error)
{
    g_ptr_array_add(overview->gpus, gpu);
    add_ns(&overview->communication_ns, &gpu->communication_ns);
    const GArray *causes = idle_gpu_causes(idle, gpu, error);
    for (unsigned i = 0; causes && i < causes->len; i++) {
        struct idle_cause cause = g_array_index(causes, struct idle_cause, i);
        add_ns(&overview->total_ns, &cause.ns);
        add_ns(&overview->kind_ns[cause.kind], &cause.ns);
        add_ns(&overview->state_ns[cause.state ? cause.state->state : SCHED_none], &cause.ns);
        /* A marker says what the own code was. It would only split the other causes finely. */
        if (cause.kind != IDLE_own_code)
            cause.marker = NULL;
        /* So would the sampled functions, and then running time would never come first. */
        struct thread_state outline;
        if (cause.state && cause.state->state == SCHED_running) {
            outline = thread_state_outline(cause.state);
            cause.state = &outline;
        }
        g_autofree char *words = idle_cause_words(&cause);
        struct sort_key key = {cause.kind, hash_text(words), 0};
        add_ns(group_by_get(sums, &key, words), &cause.ns);
    }
    return causes ? 0 : -1;
}

static int add_gaps(struct idle_overview *overview, struct idle *idle, const struct idle_node *node,
                    struct error *error)
{
    uint64_t count = idle_seek_gaps(idle, node);
    for (unsigned i = 0; i < MIN(count, IDLE_OVERVIEW_GAPS); i++) {
        const struct idle_gap *gap;
        if (idle_next_gap(idle, &gap, error) < 0)
            return -1;
        const struct idle_cause *cause = &g_array_index(gap->causes, struct idle_cause, 0);
        g_autofree char *words = idle_cause_words(cause);
        struct overview_gap kept = {
            gap->gpu,
            gap->begin_ns,
            gap->end_ns,
            g_string_chunk_insert_const(overview->texts, gap->work),
            {cause->kind, g_string_chunk_insert_const(overview->texts, words), cause->ns},
        };
        g_array_append_val(overview->gaps, kept);
    }
    return 0;
}

static int longest_gap_first(const void *left, const void *right)
{
    const struct overview_gap *a = left;
    const struct overview_gap *b = right;
    return (a->end_ns - a->begin_ns < b->end_ns - b->begin_ns) -
           (a->end_ns - a->begin_ns > b->end_ns - b->begin_ns);
}

static void add_to_others(void *context, const struct group *row)
{
    struct idle_overview *overview = context;
    overview->other_causes++;
    add_ns(&overview->other_ns, &row->key.middle);
}

static int rank_causes(struct idle_overview *overview, struct group_by *sums, struct top_list *top,
                       struct error *error)
{
    const struct group *row;
    int status;
    while ((status = group_by_next(sums, &row, error)) > 0)
        top_list_add(top, &(struct sort_key){0, *(uint64_t *)row->value, 0}, row->name,
                     &row->key.major);
    if (status < 0 || top_list_finish(top, error) < 0)
        return -1;
    top_list_seek(top, 0);
    while ((status = top_list_next(top, &row, error)) > 0) {
        struct overview_cause cause = {(enum idle_kind)(*(uint64_t *)row->value),
                                       g_string_chunk_insert(overview->texts, row->name),
                                       row->key.middle};
        g_array_append_val(overview->causes, cause);
    }
    return status;
}

int idle_overview_fill(struct idle_overview *overview, struct idle *idle,
                       const struct read_settings *settings, struct error *error)
{
    overview->gpus = g_ptr_array_new();
    overview->causes = g_array_new(FALSE, FALSE, sizeof(struct overview_cause));
    overview->gaps = g_array_new(FALSE, FALSE, sizeof(struct overview_gap));
    overview->texts = g_string_chunk_new(4096);
    struct group_by *sums = group_by_create(settings->temp_dir, sizeof(uint64_t), add_ns);
    struct top_list *top = top_list_create(&(struct top_list_settings){
        settings->temp_dir, sizeof(uint64_t), IDLE_OVERVIEW_CAUSES, add_to_others, overview});
    int status = 0;
    for (unsigned each = 0; status == 0 && each < idle_nodes(idle)->len; each++) {
        const struct idle_node *node = idle_nodes(idle)->pdata[each];
        status = add_gaps(overview, idle, node, error);
        for (unsigned i = 0; status == 0 && i < node->gpus->len; i++)
            status = add_gpu(overview, sums, idle, node->gpus->pdata[i], error);
    }
    if (status == 0)
        status = group_by_finish(sums, settings->progress, error);
    if (status == 0)
        status = rank_causes(overview, sums, top, error);
    group_by_destroy(sums);
    top_list_destroy(top);
    g_array_sort(overview->gaps, longest_gap_first);
    g_array_set_size(overview->gaps, MIN(overview->gaps->len, IDLE_OVERVIEW_GAPS));
    return status;
}

void idle_overview_clear(struct idle_overview *overview)
{
    g_clear_pointer(&overview->gpus, g_ptr_array_unref);
    g_clear_pointer(&overview->causes, g_array_unref);
    g_clear_pointer(&overview->gaps, g_array_unref);
    g_clear_pointer(&overview->texts, g_string_chunk_free);
}
