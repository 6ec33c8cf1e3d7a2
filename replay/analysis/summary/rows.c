#include "replay/analysis/summary/rows.h"

#include <string.h>

void summary_row_add(void *sum, const void *part)
{
    struct summary_row *a = sum;
    const struct summary_row *b = part;
    timing_add(&a->timing, &b->timing);
    a->uncovered_ns = capped_sum(a->uncovered_ns, b->uncovered_ns);
}

static void leave_out(void *context, const struct group *row)
{
    const struct row_rankings *rankings = context;
    struct row_ranking *ranking = rankings->all->pdata[row->key.major];
    ranking->others.rows++;
    summary_row_add(&ranking->others.row, row->value);
}

void row_rankings_init(struct row_rankings *rankings, const char *temp_dir, unsigned limit)
{
    rankings->all = g_ptr_array_new_with_free_func(g_free);
    rankings->top = top_list_create(&(struct top_list_settings){
        temp_dir, sizeof(struct summary_row), limit, leave_out, rankings});
}

void row_rankings_clear(struct row_rankings *rankings)
{
    top_list_destroy(rankings->top);
    g_ptr_array_unref(rankings->all);
}

struct row_ranking *row_rankings_new(struct row_rankings *rankings)
{
    struct row_ranking *ranking = g_new0(struct row_ranking, 1);
    ranking->top = rankings->top;
    ranking->list = rankings->all->len;
    g_ptr_array_add(rankings->all, ranking);
    return ranking;
}

void row_ranking_add(const struct row_ranking *ranking, uint64_t weight, const char *name,
                     const struct summary_row *row)
{
    top_list_add(ranking->top, &(struct sort_key){ranking->list, weight, 0}, name, row);
}

uint64_t row_ranking_count(const struct row_ranking *ranking)
{
    return top_list_count(ranking->top, ranking->list);
}

int named_row_compare(const void *left, const void *right)
{
    const struct named_row *a = left;
    const struct named_row *b = right;
    int order = ORDER(b->row.uncovered_ns, a->row.uncovered_ns);
    return order ? order : strcmp(a->name, b->name);
}

int row_cursor_next(struct row_cursor *cursor, struct error *error)
{
    const struct row_ranking *ranking = cursor->ranking;
    if (cursor->has_ended)
        return 0;
    if (!cursor->has_begun)
        top_list_seek(ranking->top, ranking->list);
    if (!cursor->is_ahead && top_list_next(ranking->top, &cursor->ahead, error) < 0)
        return -1;
    cursor->has_begun = true;

    const struct group *next = cursor->ahead;
    cursor->at = next ? (struct named_row){next->name, 1, *(struct summary_row *)next->value}
                      : ranking->others;
    cursor->is_ahead =
        cursor->pinned < ranking->pinned_count &&
        (!next || named_row_compare(&ranking->pinned[cursor->pinned], &cursor->at) < 0);
    if (cursor->is_ahead)
        cursor->at = ranking->pinned[cursor->pinned++];
    cursor->has_ended = !cursor->at.name;
    return cursor->at.rows > 0;
}
