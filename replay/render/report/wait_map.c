/*
 * The map of who waited for whom. The rows are all the ranks, in groups if there are many. The
 * columns are the ranks that the others waited for longest, and are never grouped.
 */
#include "replay/render/report/charts.h"
#include "replay/render/report/html.h"

enum {
    COLUMNS_MAX = 8
};

struct wait_map {
    const GPtrArray *ranks;
    GPtrArray *late_ranks; /* Those that anybody waited for, the costliest first. */
    unsigned per_row, rows, columns;
    /* For one rank of the row, on average. The last column is for all the other late ranks. */
    uint64_t ns[WAIT_MAP_ROWS][COLUMNS_MAX + 1], most_ns;
};

static int costliest_first(const void *left, const void *right)
{
    return ORDER((*(struct rank *const *)right)->caused_ns,
                 (*(struct rank *const *)left)->caused_ns);
}

static unsigned size_of_row(const struct wait_map *map, unsigned row)
{
    return MIN(map->per_row, map->ranks->len - row * map->per_row);
}

static void fill(struct wait_map *map, const struct wait_totals *waits)
{
    for (unsigned i = 0; i < map->late_ranks->len; i++) {
        const struct rank_waits *own =
            g_hash_table_lookup(waits->by_rank, map->late_ranks->pdata[i]);
        for (unsigned row = 0; row < map->rows; row++) {
            uint64_t *cell = &map->ns[row][MIN(i, COLUMNS_MAX)];
            *cell += own->caused_ns[row] / size_of_row(map, row);
            map->most_ns = MAX(map->most_ns, *cell);
        }
    }
}

/* Without a number, a rank goes by its process. */
static int32_t number_of(const struct rank *rank)
{
    return rank->number == EVENT_UNKNOWN ? rank->pid : rank->number;
}

static void write_row(const struct wait_map *map, unsigned row, uint64_t scale_ns, FILE *out)
{
    unsigned first = row * map->per_row;
    fprintf(out, "<tr><th>%d", number_of(map->ranks->pdata[first]));
    if (size_of_row(map, row) > 1)
        fprintf(out, "–%d", number_of(map->ranks->pdata[first + size_of_row(map, row) - 1]));
    fputs("</th>", out);
    for (unsigned column = 0; column < map->columns; column++) {
        uint64_t ns = map->ns[row][column];
        fprintf(out, "<td style=\"--heat:%.2f\" title=\"%s\"><span>%s</span></td>",
                0.04 + 0.8 * (double)ns / (double)scale_ns, label_duration(ns).text,
                ns ? label_duration(ns).text : "");
    }
    fputs("</tr>\n", out);
}

void wait_map_write(const struct report *report, FILE *out)
{
    const struct ranks_result *job = ranks_result(report->suite.ranks);
    unsigned per_row = report->waits.ranks_per_row;
    if (!per_row)
        return;
    g_autoptr(GPtrArray) late_ranks = g_ptr_array_new();
    g_ptr_array_extend(late_ranks, job->ranks, NULL, NULL);
    g_ptr_array_sort(late_ranks, costliest_first);
    while (late_ranks->len > 1 &&
           !((struct rank *)late_ranks->pdata[late_ranks->len - 1])->caused_ns)
        g_ptr_array_set_size(late_ranks, (int)late_ranks->len - 1);
    struct wait_map map = {job->ranks, late_ranks, per_row,
                           (job->ranks->len + per_row - 1) / per_row,
                           .columns = MIN(late_ranks->len, COLUMNS_MAX + 1)};
    fill(&map, &report->waits);

    /* The colours stay pale in a job whose ranks hardly wait. */
    uint64_t scale_ns = MAX(MAX(map.most_ns, job->run_ns / 10), 1);
    const char *noun =
        ((struct rank *)late_ranks->pdata[0])->number == EVENT_UNKNOWN ? "process" : "rank";
    fprintf(out,
            "<h2>Who waited for whom</h2>\n<p class=\"note\">How long the %s of a row waited in %s "
            "for the %s of a column, which arrived last. The costliest column comes first.%s</p>\n"
            "<table class=\"map\" id=\"waits\" style=\"max-width:%urem\"><thead><tr><th>%s</th>",
            noun, label_many(job->matched, "collective").text, noun,
            per_row > 1 ? " A row of several shows their mean." : "", 8 * (map.columns + 1), noun);
    for (unsigned column = 0; column < MIN(map.columns, COLUMNS_MAX); column++) {
        g_autofree char *title = rank_title(late_ranks->pdata[column]);
        g_autofree char *safe = html_escape(title, HTML_NAME);
        fprintf(out, "<th title=\"%s\">%d</th>", safe, number_of(late_ranks->pdata[column]));
    }
    if (map.columns > COLUMNS_MAX)
        fputs("<th>rest</th>", out);
    fputs("</tr></thead><tbody>\n", out);
    for (unsigned row = 0; row < map.rows; row++)
        write_row(&map, row, scale_ns, out);
    fputs("</tbody></table>\n", out);
}
