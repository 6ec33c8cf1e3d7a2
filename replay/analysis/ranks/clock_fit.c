#include "replay/analysis/ranks/clock_fit.h"

#include <math.h>

#include "replay/analysis/ranks/clock_links.h"
#include "replay/analysis/ranks/matcher.h"
#include "replay/analysis/ranks/robust_stats.h"

enum {
    SAMPLES_MAX = 1024,
    CORNERS_MAX = 48,
    REPAIR_ROUNDS = 6,
    /* The ends of a collective that is much longer than this say less about the clocks. */
    SHORT_TRANSFER_NS = 100000,
};

/* An error this large stands for no limit at all. */
#define UNBOUNDED_NS 1e13

/* A line, as the error of a node's common time at the beginning and at the end of the job. */
struct corner {
    double first_ns, last_ns;
};

/* The fit of one node against its parent: a node that it shares collectives with. */
struct node_fit {
    struct node_fit *parent; /* NULL for the root of a tree. */
    bool is_in_tree;
    struct window span; /* Of its component's collectives, in common time. */

    /* Each sample is the best of `stride` collectives. */
    GArray *samples;
    uint64_t seen, stride;

    /* The lines that causality allows form a convex polygon. */
    struct corner corners[CORNERS_MAX + 1];
    unsigned corner_count;
    double conflict_ns; /* By how much the worst collective that none of them satisfies is off. */
    struct corner correction;

    /* Its kernels in the current collective. The times count from the beginning of `span`. */
    uint64_t match_number;
    double last_start, first_end, end_sum;
    unsigned kernels;
    bool sends;
};

struct clock_fit {
    struct job *job;
    struct node_fit *nodes;
    GPtrArray *order;   /* Of the nodes, each after its parent. */
    GPtrArray *present; /* The nodes of the current collective. */
    uint64_t match_number, repairs;
    double least_overlap_ns; /* Of the members of any collective between nodes, before the fit. */
};

static struct node_fit *fit_of(const struct clock_fit *fit, const struct series *series)
{
    return &fit->nodes[series->rank->result.node_index];
}

static double length_of(const struct node_fit *node)
{
    return fmax((double)time_since(node->span.last_ns, node->span.first_ns), 1);
}

/*
 * Each node that is in no tree yet becomes a child of `parent` if they share a group of barriers
 * or, without `by_barriers`, a group of sends.
 */
static void add_children(struct clock_fit *fit, struct node_fit *parent, bool by_barriers)
{
    for (unsigned i = 0; i < fit->job->groups->len; i++) {
        const GPtrArray *all = ((struct peer_group *)fit->job->groups->pdata[i])->series;
        bool has_parent = false;
        for (unsigned j = 0; j < all->len; j++)
            has_parent |= fit_of(fit, all->pdata[j]) == parent;
        if (!has_parent || ((struct series *)all->pdata[0])->is_barrier != by_barriers)
            continue;
        for (unsigned j = 0; j < all->len; j++) {
            struct node_fit *node = fit_of(fit, all->pdata[j]);
            if (node->is_in_tree)
                continue;
            node->is_in_tree = true;
            node->parent = parent;
            g_ptr_array_add(fit->order, node);
        }
    }
}

/* A breadth-first search, which follows a send only where no barrier leads any further. */
static void grow_tree(struct clock_fit *fit, struct node_fit *root)
{
    if (root->is_in_tree)
        return;
    root->is_in_tree = true;
    unsigned by_barriers = fit->order->len;
    g_ptr_array_add(fit->order, root);
    for (unsigned by_sends = by_barriers; by_sends < fit->order->len; by_sends++) {
        for (; by_barriers < fit->order->len; by_barriers++)
            add_children(fit, fit->order->pdata[by_barriers], true);
        add_children(fit, fit->order->pdata[by_sends], false);
    }
}

static void prepare_nodes(struct clock_fit *fit)
{
    const struct job *job = fit->job;
    g_autofree struct window *spans = g_new0(struct window, job->node_count);
    for (unsigned i = 0; i < job->series->len; i++) {
        const struct series *series = job->series->pdata[i];
        struct window *span = &spans[series->rank->node->component];
        struct window own = common_span(series);
        if (!span->last_ns || time_since(own.first_ns, span->first_ns) < 0)
            span->first_ns = own.first_ns;
        if (!span->last_ns || time_since(own.last_ns, span->last_ns) > 0)
            span->last_ns = own.last_ns;
    }
    for (unsigned i = 0; i < job->node_count; i++) {
        struct node_fit *node = &fit->nodes[i];
        node->span = spans[job->nodes[i].component];
        node->samples = g_array_new(FALSE, FALSE, sizeof(struct clock_sample));
        node->stride = 1;
        double drifted_ns = 2 * DRIFT_MAX * length_of(node);
        for (unsigned j = 0; j < 4; j++) {
            double first_ns = j < 2 ? -UNBOUNDED_NS : UNBOUNDED_NS;
            node->corners[node->corner_count++] =
                (struct corner){first_ns, first_ns + (j % 3 == 0 ? -drifted_ns : drifted_ns)};
        }
    }
}

static struct corner between(struct corner a, struct corner b, double share)
{
    return (struct corner){a.first_ns + share * (b.first_ns - a.first_ns),
                           a.last_ns + share * (b.last_ns - a.last_ns)};
}

/* Keeps the lines that pass below `limit_ns` at this time, or with a `sign` of -1 above it. */
static void clip(struct node_fit *node, double time_ns, double sign, double limit_ns)
{
    double share = time_ns / length_of(node);
    double excess[CORNERS_MAX + 1];
    double least = INFINITY;
    double most = -INFINITY;
    for (unsigned i = 0; i < node->corner_count; i++) {
        const struct corner *corner = &node->corners[i];
        excess[i] = sign * (corner->first_ns * (1 - share) + corner->last_ns * share - limit_ns);
        least = MIN(least, excess[i]);
        most = MAX(most, excess[i]);
    }
    node->conflict_ns = MAX(node->conflict_ns, least);
    if (most <= 0 || least >= 0)
        return;
    struct corner kept[2 * CORNERS_MAX];
    unsigned count = 0;
    for (unsigned i = 0; i < node->corner_count; i++) {
        unsigned next = (i + 1) % node->corner_count;
        if (excess[i] <= 0)
            kept[count++] = node->corners[i];
        if ((excess[i] <= 0) != (excess[next] <= 0))
            kept[count++] = between(node->corners[i], node->corners[next],
                                    excess[i] / (excess[i] - excess[next]));
    }
    /* A limit that adds too many corners is skipped. That only makes the bound looser. */
    if (count <= CORNERS_MAX)
        memcpy(node->corners, kept, (node->corner_count = count) * sizeof *kept);
}

static void add_sample(struct node_fit *node, struct clock_sample sample)
{
    GArray *samples = node->samples;
    struct clock_sample *all = (void *)samples->data;
    if (node->seen++ % node->stride != 0) {
        if (sample.weight > all[samples->len - 1].weight)
            all[samples->len - 1] = sample;
        return;
    }
    if (samples->len == SAMPLES_MAX) {
        for (size_t i = 0; i < SAMPLES_MAX / 2; i++)
            all[i] = all[2 * i + (all[2 * i + 1].weight > all[2 * i].weight)];
        g_array_set_size(samples, SAMPLES_MAX / 2);
        node->stride *= 2;
    }
    g_array_append_val(samples, sample);
}

static void compare_with_parent(struct node_fit *node, bool is_barrier)
{
    const struct node_fit *parent = node->parent;
    double time_ns = node->end_sum / node->kernels;
    if (is_barrier || parent->sends)
        clip(node, time_ns, 1, node->first_end - parent->last_start);
    if (is_barrier || node->sends)
        clip(node, time_ns, -1, node->last_start - parent->first_end);
    double transfer_ns =
        fmin(node->first_end - node->last_start, parent->first_end - parent->last_start);
    double weight = 1 / pow(1 + fmax(transfer_ns, 0) / SHORT_TRANSFER_NS, 2);
    add_sample(node, (struct clock_sample){time_ns, time_ns - parent->end_sum / parent->kernels,
                                           is_barrier ? weight : weight / 100});
}

static int measure(void *context, const struct match *match, struct error *error G_GNUC_UNUSED)
{
    struct clock_fit *fit = context;
    fit->match_number++;
    g_ptr_array_set_size(fit->present, 0);
    for (const struct matched_kernel *kernel = match->kernels;
         kernel < match->kernels + match->count; kernel++) {
        struct node_fit *node = fit_of(fit, kernel->series);
        double start = (double)time_since(kernel->start_ns, node->span.first_ns);
        double end = (double)time_since(kernel->end_ns, node->span.first_ns);
        bool is_first = node->match_number != fit->match_number;
        if (is_first)
            g_ptr_array_add(fit->present, node);
        node->match_number = fit->match_number;
        node->last_start = is_first ? start : MAX(node->last_start, start);
        node->first_end = is_first ? end : MIN(node->first_end, end);
        node->end_sum = is_first ? end : node->end_sum + end;
        node->kernels = is_first ? 1 : node->kernels + 1;
        node->sends = kernel->series->is_sender;
    }
    if (fit->present->len > 1)
        fit->least_overlap_ns =
            fmin(fit->least_overlap_ns,
                 (double)time_since(match->first_to_end->end_ns, match->last_to_start->start_ns));
    for (unsigned i = 0; i < fit->present->len; i++) {
        struct node_fit *node = fit->present->pdata[i];
        if (node->parent && node->parent->match_number == fit->match_number)
            compare_with_parent(node, match->is_barrier);
    }
    return 0;
}

/* Returns the line, or if causality forbids it an allowed one near it. */
static struct corner confine(const struct node_fit *node, struct corner line)
{
    struct corner centre = node->corners[0];
    for (unsigned i = 1; i < node->corner_count; i++)
        centre = between(centre, node->corners[i], 1.0 / (i + 1));
    double share = 1;
    for (unsigned i = 0; i < node->corner_count; i++) {
        struct corner a = node->corners[i];
        struct corner b = node->corners[(i + 1) % node->corner_count];
        struct corner normal = {b.last_ns - a.last_ns, a.first_ns - b.first_ns};
        double to_edge = normal.first_ns * (a.first_ns - centre.first_ns) +
                         normal.last_ns * (a.last_ns - centre.last_ns);
        double to_line = normal.first_ns * (line.first_ns - centre.first_ns) +
                         normal.last_ns * (line.last_ns - centre.last_ns);
        if (to_edge * to_line > 0 && fabs(to_line) > fabs(to_edge))
            share = fmin(share, to_edge / to_line);
    }
    return share < 1 ? between(centre, line, share) : line;
}

/* How far a line is, at most, from any line that causality allows. */
static double largest_error(const struct node_fit *node, struct corner line)
{
    double error_ns = 0;
    for (unsigned i = 0; i < node->corner_count; i++)
        error_ns = fmax(error_ns, fmax(fabs(node->corners[i].first_ns - line.first_ns),
                                       fabs(node->corners[i].last_ns - line.last_ns)));
    return error_ns;
}

static void correct(struct clock_fit *fit, struct node_fit *node)
{
    struct job_node *clock = &fit->job->nodes[node - fit->nodes];
    if (!node->parent) {
        clock->bound_ns = 0;
        return;
    }
    struct fitted_line fitted = {0};
    if (node->samples->len > 0)
        fit_robust_line(&fitted, (void *)node->samples->data, node->samples->len);
    struct corner line = {fitted.offset_ns, fitted.offset_ns + fitted.drift * length_of(node)};
    if (largest_error(node, line) < UNBOUNDED_NS / 2 && node->conflict_ns == 0)
        line = confine(node, line);
    double bound_ns = largest_error(node, line);
    /* A nanosecond or two are lost each time that a line is chained or applied. */
    clock->bound_ns = fit->job->nodes[node->parent - fit->nodes].bound_ns +
                      (bound_ns < UNBOUNDED_NS / 2 ? bound_ns + node->conflict_ns + 10 : INFINITY);
    node->correction = (struct corner){line.first_ns + node->parent->correction.first_ns,
                                       line.last_ns + node->parent->correction.last_ns};
    double drift = (node->correction.last_ns - node->correction.first_ns) / length_of(node);
    clock->line = clock_line_chain(
        clock->line,
        (struct clock_line){node->span.first_ns, -llround(node->correction.first_ns), -drift});
}

/*
 * Each node now agrees with its parent, but two nodes of different branches may still have an end
 * before a start. This moves those two apart. A root stays, so that the bounds refer to it still.
 */
static int repair(void *context, const struct match *match, struct error *error G_GNUC_UNUSED)
{
    struct clock_fit *fit = context;
    const struct matched_kernel *late = match->last_to_start;
    const struct matched_kernel *early = match->first_to_end;
    struct job_node *nodes[2] = {late->series->rank->node, early->series->rank->node};
    int64_t excess_ns = time_since(common_time(late->series->rank, late->span.start_ns),
                                   common_time(early->series->rank, early->span.end_ns));
    if (excess_ns <= 0 || nodes[0] == nodes[1] || (!match->is_barrier && !late->series->is_sender))
        return 0;
    bool moves[2] = {fit_of(fit, late->series)->parent, fit_of(fit, early->series)->parent};
    int64_t step_ns = (moves[0] && moves[1] ? excess_ns / 2 : excess_ns) + 2;
    for (unsigned i = 0; i < 2; i++) {
        struct clock_line step = {.offset_ns = i ? step_ns : -step_ns};
        nodes[i]->line = moves[i] ? clock_line_chain(nodes[i]->line, step) : nodes[i]->line;
        nodes[i]->bound_ns += moves[i] ? (double)step_ns : 0;
    }
    fit->repairs++;
    return 0;
}

int fit_clocks(struct job *job, struct job_node *reference, struct error *error)
{
    move_component(job, reference->component, clock_line_invert(&reference->line));
    reference->line = (struct clock_line){0};
    g_autofree struct node_fit *nodes = g_new0(struct node_fit, job->node_count);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_autoptr(GPtrArray) present = g_ptr_array_new();
    struct clock_fit fit = {job, nodes, order, .present = present, .least_overlap_ns = INFINITY};
    prepare_nodes(&fit);
    grow_tree(&fit, &nodes[reference - job->nodes]);
    unsigned connected = order->len;
    for (unsigned i = 0; i < job->node_count; i++)
        grow_tree(&fit, &nodes[i]);

    bool has_pairs = false;
    for (unsigned i = 0; i < job->node_count; i++)
        has_pairs |= nodes[i].parent != NULL;
    int status = has_pairs ? match_collectives(job, measure, &fit, NULL, error) : 0;
    double moved_ns = 0;
    for (unsigned i = 0; i < order->len; i++) {
        struct node_fit *node = order->pdata[i];
        correct(&fit, node);
        moved_ns =
            fmax(moved_ns, fmax(fabs(node->correction.first_ns), fabs(node->correction.last_ns)));
        job->nodes[node - nodes].is_connected = i < connected;
        g_array_unref(node->samples);
    }
    /* No repair is needed if all members overlapped by more than any two nodes have moved. */
    fit.repairs = job->node_count > 2 && fit.least_overlap_ns < 2 * moved_ns + 10;
    for (unsigned round = 0; status == 0 && fit.repairs && round < REPAIR_ROUNDS; round++) {
        fit.repairs = 0;
        status = match_collectives(job, repair, &fit, NULL, error);
    }
    return status;
}
