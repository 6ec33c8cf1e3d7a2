#include "replay/analysis/summary/ranking.h"

#include <string.h>

void ranking_init(struct ranking *ranking, unsigned limit)
{
    *ranking = (struct ranking){.limit = limit, .rows = g_ptr_array_new_with_free_func(g_free)};
}

void ranking_clear(struct ranking *ranking)
{
    g_clear_pointer(&ranking->rows, g_ptr_array_unref);
}

static int compare_rows(const void *left, const void *right)
{
    const struct ranked *a = *(struct ranked *const *)left;
    const struct ranked *b = *(struct ranked *const *)right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return strcmp(a->subject.name, b->subject.name);
}

static void leave_out(struct ranking *ranking, const struct ranked *row)
{
    ranking->other_rows++;
    timing_add(&ranking->others, &row->timing);
}

void ranking_settle(struct ranking *ranking)
{
    GPtrArray *rows = ranking->rows;
    g_ptr_array_sort(rows, compare_rows);
    if (!ranking->limit || rows->len <= ranking->limit)
        return;
    for (unsigned i = ranking->limit; i < rows->len; i++)
        leave_out(ranking, rows->pdata[i]);
    g_ptr_array_remove_range(rows, ranking->limit, rows->len - ranking->limit);
    ranking->least_weight = ((struct ranked *)rows->pdata[rows->len - 1])->weight;
}

void ranking_add(struct ranking *ranking, const struct ranked *row)
{
    if (row->weight < ranking->least_weight) {
        leave_out(ranking, row);
        return;
    }
    struct ranked *copy = g_malloc(sizeof *row + strlen(row->subject.name) + 1);
    *copy = *row;
    copy->subject.name = strcpy((char *)(copy + 1), row->subject.name);
    g_ptr_array_add(ranking->rows, copy);
    if (ranking->limit && ranking->rows->len / 2 >= ranking->limit)
        ranking_settle(ranking);
}

void ranking_add_total(struct ranking *ranking, const struct subject *subject,
                       const struct timing *timing)
{
    ranking_add(ranking, &(struct ranked){
                             .weight = timing->total_ns, .subject = *subject, .timing = *timing});
}
