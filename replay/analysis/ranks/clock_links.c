#include "replay/analysis/ranks/clock_links.h"

#include <math.h>

#include "replay/analysis/ranks/alignment.h"
#include "replay/analysis/ranks/evidence.h"
#include "replay/base/numbers.h"

enum {
    /* A search ends after this many ranks of a component, or seeds in all, have proved no link. */
    FAILURES_PER_COMPONENT = 2,
    FAILURES_PER_SIGNATURE = 12,
    NEIGHBOUR_SAMPLES = 16,
};

void move_component(struct job *job, unsigned component, struct clock_line line)
{
    for (struct job_node *node = job->nodes; node < job->nodes + job->node_count; node++) {
        if (node->component == component)
            node->line = clock_line_chain(node->line, line);
    }
}

/* Puts the component of `from` on the common time of the component of `to`. */
static void apply_link(struct job *job, const struct clock_link *link)
{
    struct job_node *from = link->from->rank->node;
    struct job_node *to = link->to->rank->node;
    unsigned moved = from->component;
    if (moved == to->component)
        return;
    job->guessed_links += link->is_guess;
    double error_ns = link->error_ns + to->error_ns;
    struct clock_line across = clock_line_chain(clock_line_invert(&from->line), link->line);
    move_component(job, moved, clock_line_chain(across, to->line));
    for (struct job_node *node = job->nodes; node < job->nodes + job->node_count; node++) {
        if (node->component == moved) {
            node->component = to->component;
            node->error_ns += error_ns;
        }
    }
}

/* Tries one series against all later ones of other components. Returns whether it found a link. */
static int link_from(struct job *job, const GPtrArray *alike, unsigned seed, GArray *candidates,
                     struct error *error)
{
    struct series *anchor = alike->pdata[seed];
    bool has_linked = false;
    for (unsigned i = seed + 1; i < alike->len; i++) {
        struct series *other = alike->pdata[i];
        if (other->rank->node->component == anchor->rank->node->component)
            continue;
        if (progress_advance(job->driver->settings.progress, 0, error) < 0)
            return -1;
        struct clock_link link = align_series(other, anchor);
        /* Any other link must wait, since a better one may still be found. */
        if (link.strength == LINK_proven)
            apply_link(job, &link);
        else if (link.strength != LINK_none)
            g_array_append_val(candidates, link);
        has_linked |= link.strength == LINK_proven;
    }
    return has_linked;
}

/* How far the search has come in one signature. */
struct link_search {
    GPtrArray *series; /* Owned: the signature's, by rank, so that a rank's are tried together. */
    unsigned next_seed, failures;
    const struct job_rank *failed[FAILURES_PER_SIGNATURE]; /* Whose seeds proved no link. */
};

static bool is_exhausted(const struct link_search *search, const struct job_rank *rank)
{
    unsigned failures = 0;
    for (unsigned i = 0; i < search->failures; i++) {
        const struct job_rank *failed = search->failed[i];
        failures += failed != rank && (i == 0 || failed != search->failed[i - 1]) &&
                    failed->node->component == rank->node->component;
    }
    return failures >= FAILURES_PER_COMPONENT;
}

static int by_rank(const void *left, const void *right)
{
    const struct series *a = *(void *const *)left;
    const struct series *b = *(void *const *)right;
    return ORDER(a->rank->index, b->rank->index);
}

/* Tries the signature's next seed. Returns 1, or 0 if it has none left, or -1. */
static int continue_search(struct job *job, struct link_search *search, GArray *candidates,
                           struct error *error)
{
    const GPtrArray *alike = search->series;
    while (search->next_seed + 1 < alike->len && search->failures < FAILURES_PER_SIGNATURE) {
        const struct series *seed = alike->pdata[search->next_seed++];
        if (is_exhausted(search, seed->rank))
            continue;
        int status = link_from(job, alike, search->next_seed - 1, candidates, error);
        if (status == 0)
            search->failed[search->failures++] = seed->rank;
        return status < 0 ? -1 : 1;
    }
    return 0;
}

/* Sets each series' `best_mismatch` from the others that are on the same clock already. */
static void find_best_neighbours(const GPtrArray *alike)
{
    for (unsigned i = 0; i < alike->len; i++) {
        struct series *series = alike->pdata[i];
        size_t count = MIN(series->log.count, NEIGHBOUR_SAMPLES);
        series->best_mismatch = INFINITY;
        for (unsigned j = 0; j < alike->len; j++) {
            struct series *other = alike->pdata[j];
            if (other->rank == series->rank ||
                other->rank->node->component != series->rank->node->component)
                continue;
            struct clock_line back = clock_line_invert(&other->rank->node->line);
            double sum = 0;
            for (size_t k = 0; k < count; k++) {
                uint64_t end_ns =
                    span_log_at(&series->log, (series->log.count - count) / 2 + k).end_ns;
                end_ns = clock_line_map(&back, common_time(series->rank, end_ns));
                uint64_t nearest_ns =
                    span_log_at(&other->log, series_nearest_end(other, end_ns)).end_ns;
                sum += mismatch_bits((double)time_since(nearest_ns, end_ns));
            }
            series->best_mismatch = fmin(series->best_mismatch, sum / (double)count);
        }
    }
}

/* A series that ends far closer to another than to this one is in that other's group. */
static void penalise_second_best(GArray *candidates)
{
    struct clock_link *links = (void *)candidates->data;
    for (unsigned i = 0; i < candidates->len; i++) {
        /* The cost stands in for a mismatch that may be low by chance. */
        double mismatch = fmax(links[i].mismatch, links[i].cost - 1);
        links[i].from->best_mismatch = fmin(links[i].from->best_mismatch, mismatch);
        links[i].to->best_mismatch = fmin(links[i].to->best_mismatch, mismatch);
    }
    for (unsigned i = 0; i < candidates->len; i++) {
        double best = fmin(links[i].from->best_mismatch, links[i].to->best_mismatch);
        links[i].cost += 3 * fmax(links[i].mismatch - best - 1, 0);
    }
}

/*
 * The signatures take turns at trying a seed. Once one of them has linked all the nodes, the others
 * have nothing left to try.
 */
int link_clocks(struct job *job, struct error *error)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct clock_link));
    unsigned count = job->signatures->len;
    g_autofree struct link_search *searches = g_new0(struct link_search, count);
    for (unsigned i = 0; i < count; i++) {
        searches[i].series = g_ptr_array_copy(job->signatures->pdata[i], NULL, NULL);
        g_ptr_array_sort(searches[i].series, by_rank);
    }
    int status = 0;
    for (bool has_searched = true; has_searched && status >= 0;) {
        has_searched = false;
        for (unsigned i = 0; i < count && status >= 0; i++) {
            status = continue_search(job, &searches[i], candidates, error);
            has_searched |= status > 0;
        }
    }
    for (unsigned i = 0; i < count; i++) {
        if (candidates->len > 0)
            find_best_neighbours(searches[i].series);
        g_ptr_array_unref(searches[i].series);
    }
    penalise_second_best(candidates);
    g_array_sort(candidates, clock_link_compare);
    for (unsigned i = 0; i < candidates->len; i++)
        apply_link(job, &g_array_index(candidates, struct clock_link, i));
    return MIN(status, 0);
}
