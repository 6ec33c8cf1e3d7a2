#include "replay/analysis/ranks/peer_groups.h"

#include <math.h>

#include "replay/analysis/ranks/evidence.h"
#include "replay/analysis/ranks/robust_stats.h"

enum {
    /* Samples come in a few runs of neighbours, so that few blocks of a log are read. */
    SAMPLE_RUNS = 2,
    /* The latest start in a cluster is looked for in at most this many of its series. */
    CLUSTER_SAMPLE = 16,
};

/*
 * Series whose ends agree so closely that they are peers beyond doubt. The first one leads it.
 * Clusters are then joined into groups, by a union-find over `parent`.
 */
struct cluster {
    GPtrArray *series;
    double spread_ns; /* Of its members' ends. 0 if it has only one. */
    unsigned parent;
    bool is_mixed;
};

/* True if they are of two ranks that were recorded at the same time, on a known common clock. */
static bool can_be_peers(const struct series *a, const struct series *b)
{
    if (a->rank == b->rank || a->rank->node->component != b->rank->node->component)
        return false;
    double slack_ns = clock_error_between(a->rank, b->rank) + TIMESTAMP_SLACK_NS;
    return (double)time_since(common_span(a).first_ns, common_span(b).last_ns) <= slack_ns &&
           (double)time_since(common_span(b).first_ns, common_span(a).last_ns) <= slack_ns;
}

static struct window kernel_near(struct series *series, uint64_t end_ns)
{
    struct logged_span kernel =
        span_log_at(&series->log, series_nearest_end(series, own_time(series->rank, end_ns)));
    return (struct window){common_time(series->rank, kernel.start_ns),
                           common_time(series->rank, kernel.end_ns)};
}

/* A cluster's part in the collective that ends near this time, from its latest member's start. */
static struct window cluster_near(struct series *const *members, unsigned count, uint64_t end_ns)
{
    struct window whole = kernel_near(members[0], end_ns);
    for (unsigned i = 1; i < MIN(count, CLUSTER_SAMPLE); i++) {
        uint64_t start_ns = kernel_near(members[i], whole.last_ns).first_ns;
        if (time_since(start_ns, whole.first_ns) > 0 && time_since(start_ns, whole.last_ns) <= 0)
            whole.first_ns = start_ns;
    }
    return whole;
}

/* Samples the time in which the leaders of both lists were recorded. */
static void compare(struct series *const *a, unsigned a_count, struct series *const *b,
                    unsigned b_count, struct evidence *evidence)
{
    struct series *leader = a[0];
    uint64_t b_first_end_ns = common_time(b[0]->rank, span_log_at(&b[0]->log, 0).end_ns);
    size_t first = series_nearest_end(leader, own_time(leader->rank, b_first_end_ns));
    size_t last = series_nearest_end(leader, own_time(leader->rank, common_span(b[0]).last_ns));
    size_t length = MAX(last, first) - first + 1;
    size_t run = EVIDENCE_SAMPLES / SAMPLE_RUNS;
    size_t count = MIN(length, EVIDENCE_SAMPLES);
    struct window pairs[EVIDENCE_SAMPLES][2];
    double gaps[EVIDENCE_SAMPLES];
    for (size_t i = 0; i < count; i++) {
        size_t index = first + i + (i / run + 1) * ((length - count) / (SAMPLE_RUNS + 1));
        uint64_t end_ns = common_time(leader->rank, span_log_at(&leader->log, index).end_ns);
        pairs[i][0] = cluster_near(a, a_count, end_ns);
        pairs[i][1] = cluster_near(b, b_count, end_ns);
        gaps[i] = (double)time_since(pairs[i][0].last_ns, pairs[i][1].last_ns);
    }
    /* Most of the clocks' error is the same in all samples, so it need not hide what varies. */
    double error_ns = clock_error_between(leader->rank, b[0]->rank);
    double usual_ns = error_ns > 0 ? median_of(gaps, count) : 0;
    uint64_t bias_ns = (uint64_t)(int64_t)CLAMP(usual_ns, -error_ns, error_ns);
    *evidence = (struct evidence){0};
    for (size_t i = 0; i < count; i++) {
        struct window moved = {pairs[i][1].first_ns + bias_ns, pairs[i][1].last_ns + bias_ns};
        evidence_add(evidence, pairs[i][0], moved, error_ns / 16);
    }
}

static double end_spread(const struct evidence *evidence)
{
    return distance_quantile(evidence->end_gaps, evidence->count, 0, 0.8);
}

static bool ends_are_far_closer_than_starts(const struct evidence *evidence)
{
    return 2.5 * end_spread(evidence) <=
           distance_quantile(evidence->duration_gaps, evidence->count, 0, 0.8);
}

static bool has_rank(const GPtrArray *series, const struct job_rank *rank)
{
    for (unsigned i = 0; i < series->len; i++) {
        if (((const struct series *)series->pdata[i])->rank == rank)
            return true;
    }
    return false;
}

/* Takes the series at `seed`, and the later ones that fit it about as well as the best does. */
static struct cluster take_cluster(struct series **left, unsigned count, unsigned seed)
{
    struct cluster cluster = {.series = g_ptr_array_new()};
    struct series *leader = g_steal_pointer(&left[seed]);
    g_ptr_array_add(cluster.series, leader);
    g_autofree double *spreads = g_new(double, count);
    double least_ns = INFINITY;
    for (unsigned i = seed + 1; i < count; i++) {
        spreads[i] = INFINITY;
        if (!left[i] || !can_be_peers(leader, left[i]))
            continue;
        struct evidence evidence;
        if (leader->is_named) {
            spreads[i] = 0;
        } else {
            compare(&leader, 1, &left[i], 1, &evidence);
            if (evidence_is_together(&evidence) && ends_are_far_closer_than_starts(&evidence))
                spreads[i] = end_spread(&evidence);
        }
        least_ns = fmin(least_ns, fmax(spreads[i], EVIDENCE_NOISE_NS));
    }
    for (unsigned i = seed + 1; i < count && isfinite(least_ns); i++) {
        if (spreads[i] <= 3 * least_ns && !has_rank(cluster.series, left[i]->rank)) {
            cluster.spread_ns = fmax(cluster.spread_ns, fmax(spreads[i], EVIDENCE_NOISE_NS));
            g_ptr_array_add(cluster.series, g_steal_pointer(&left[i]));
        }
    }
    return cluster;
}

enum relation {
    RELATION_none,
    RELATION_same,
    RELATION_partial, /* They share some collectives, and not others. */
};

/*
 * In doubt, two clusters are one group. If they are not, their waits are wrong only by the little
 * that their ends differ, whereas to part one group would hide a late rank from its peers.
 */
static enum relation relation_of(const struct cluster *a, const struct cluster *b)
{
    struct series *const *a_series = (struct series *const *)a->series->pdata;
    struct series *const *b_series = (struct series *const *)b->series->pdata;
    if (a_series[0]->is_named || !can_be_peers(a_series[0], b_series[0]))
        return RELATION_none;
    struct evidence evidence;
    compare(a_series, a->series->len, b_series, b->series->len, &evidence);
    double own_ns = fmax(a->spread_ns, b->spread_ns);
    bool is_together = evidence_is_together(&evidence);
    bool is_often_independent = (own_ns > 0 ? 4 : 2) * evidence.independent >= evidence.count;
    double spread_ns = end_spread(&evidence);
    bool is_close =
        own_ns == 0 || spread_ns <= 3 * own_ns || ends_are_far_closer_than_starts(&evidence);
    if (is_together && (spread_ns <= 1.5 * own_ns || (is_close && !is_often_independent)))
        return RELATION_same;
    return evidence_is_partly_coupled(&evidence) ? RELATION_partial : RELATION_none;
}

static unsigned root_of(struct cluster *clusters, unsigned index)
{
    while (clusters[index].parent != index)
        index = clusters[index].parent = clusters[clusters[index].parent].parent;
    return index;
}

static void join_clusters(struct cluster *clusters, unsigned count, unsigned first)
{
    for (unsigned other = first + 1; other < count; other++) {
        unsigned a = root_of(clusters, first);
        unsigned b = root_of(clusters, other);
        enum relation relation =
            a == b ? RELATION_none : relation_of(&clusters[first], &clusters[other]);
        if (relation == RELATION_none)
            continue;
        clusters[MAX(a, b)].parent = MIN(a, b);
        clusters[MIN(a, b)].is_mixed |=
            clusters[MAX(a, b)].is_mixed || relation == RELATION_partial;
    }
}

void peer_group_free(void *group)
{
    g_ptr_array_unref(((struct peer_group *)group)->series);
    g_free(group);
}

/* A group of sends needs both ends. */
static bool is_whole(const GPtrArray *series)
{
    const struct series *const *all = (const struct series *const *)series->pdata;
    return series->len >= 2 &&
           (all[0]->is_barrier || (series->len == 2 && all[0]->is_sender != all[1]->is_sender));
}

static void add_groups(struct job *job, struct cluster *clusters, unsigned count)
{
    for (unsigned i = count; i-- > 0;) {
        struct cluster *cluster = &clusters[i];
        struct cluster *root = &clusters[root_of(clusters, i)];
        if (root != cluster) {
            root->spread_ns = fmax(root->spread_ns, cluster->spread_ns);
            g_ptr_array_extend_and_steal(root->series, cluster->series);
        } else if (is_whole(cluster->series)) {
            struct peer_group group = {cluster->series, cluster->is_mixed, cluster->spread_ns};
            g_ptr_array_add(job->groups, g_memdup2(&group, sizeof group));
        } else {
            for (unsigned j = 0; j < cluster->series->len; j++)
                job->result.unmatched[UNMATCHED_no_peer] +=
                    ((struct series *)cluster->series->pdata[j])->log.count;
            g_ptr_array_unref(cluster->series);
        }
    }
}

int find_peer_groups(struct job *job, struct error *error)
{
    struct progress *progress = job->driver->settings.progress;
    progress_begin(progress, "grouping", job->series->len);
    int status = 0;
    for (unsigned i = 0; status == 0 && i < job->signatures->len; i++) {
        const GPtrArray *alike = job->signatures->pdata[i];
        g_autofree struct series **left = g_memdup2(alike->pdata, alike->len * sizeof(void *));
        g_autofree struct cluster *clusters = g_new(struct cluster, alike->len);
        unsigned count = 0;
        for (unsigned seed = 0; status == 0 && seed < alike->len; seed++) {
            if (left[seed]) {
                clusters[count] = take_cluster(left, alike->len, seed);
                clusters[count].parent = count;
                count++;
            }
            status = progress_advance(progress, 1, error);
        }
        for (unsigned first = 0; status == 0 && first < count; first++) {
            join_clusters(clusters, count, first);
            status = progress_advance(progress, 0, error);
        }
        add_groups(job, clusters, count);
    }
    return status;
}
