#include "replay/analysis/ranks/matcher.h"

#include <math.h>

#include "replay/analysis/ranks/robust_stats.h"
#include "replay/base/heap.h"

/* The next kernel of one of a group's series. */
struct series_head {
    uint64_t key; /* Its sequence number if the whole group has them; else its common end. */
    struct matched_kernel *kernel;
};

static inline bool head_is_before(const struct series_head *a, const struct series_head *b)
{
    return a->key != b->key ? time_since(a->key, b->key) < 0 : a->kernel < b->kernel;
}

HEAP_DEFINE(head_heap, struct series_head, head_is_before)

struct group_walk {
    const struct peer_group *group;
    bool uses_sequence;
    /*
     * A collective needs the kernels of all the series, or the latest member might be unknown. The
     * exception is a series far shorter than the others, which would leave them with little.
     */
    size_t required_length;
    unsigned required_count;
    struct window recorded; /* The common time that all the required series cover. */

    struct matched_kernel *next;  /* Owned: for each series. */
    unsigned live_count;          /* Of the series that have a kernel left. */
    struct head_heap heads;       /* Empty, or else it holds all those. */
    struct matched_kernel *taken; /* Owned: the kernels of `match`. */
    struct match match;
};

static inline bool walk_is_before(struct group_walk *const *a, struct group_walk *const *b)
{
    int64_t later_ns =
        time_since((*a)->match.first_to_end->end_ns, (*b)->match.first_to_end->end_ns);
    return later_ns ? later_ns < 0 : *a < *b;
}

HEAP_DEFINE(walk_heap, struct group_walk *, walk_is_before)

/* Fills in the kernel at `kernel->index`. False at the end of the series. */
static bool load_kernel(struct matched_kernel *kernel)
{
    struct series *series = kernel->series;
    if (kernel->index >= series->log.count)
        return false;
    kernel->span = span_log_at(&series->log, kernel->index);
    kernel->start_ns = common_time(series->rank, kernel->span.start_ns);
    kernel->end_ns = common_time(series->rank, kernel->span.end_ns);
    return true;
}

static void push_head(struct group_walk *walk, struct matched_kernel *kernel)
{
    uint64_t key = walk->uses_sequence ? (uint64_t)kernel->span.sequence : kernel->end_ns;
    head_heap_push(&walk->heads, &(struct series_head){key, kernel});
}

static void step_series(struct group_walk *walk, struct matched_kernel *kernel)
{
    kernel->index++;
    walk->live_count -= !load_kernel(kernel);
}

static void walk_init(struct group_walk *walk, const struct peer_group *group)
{
    unsigned count = group->series->len;
    struct series *const *all = (struct series *const *)group->series->pdata;
    *walk = (struct group_walk){group, .uses_sequence = true,
                                .next = g_new(struct matched_kernel, count),
                                .taken = g_new(struct matched_kernel, count)};
    g_autofree double *lengths = g_new(double, count);
    for (unsigned i = 0; i < count; i++) {
        lengths[i] = (double)all[i]->log.count;
        walk->uses_sequence &= span_log_at(&all[i]->log, 0).sequence >= 0;
    }
    walk->required_length = (size_t)(median_of(lengths, count) / 2);
    for (unsigned i = 0; i < count; i++) {
        walk->next[i] = (struct matched_kernel){.series = all[i]};
        walk->live_count += load_kernel(&walk->next[i]);
        if (all[i]->log.count < walk->required_length)
            continue;
        uint64_t last_ns = common_time(all[i]->rank, all[i]->span.last_ns);
        if (!walk->required_count ||
            time_since(walk->next[i].start_ns, walk->recorded.first_ns) > 0)
            walk->recorded.first_ns = walk->next[i].start_ns;
        if (!walk->required_count || time_since(last_ns, walk->recorded.last_ns) < 0)
            walk->recorded.last_ns = last_ns;
        walk->required_count++;
    }
}

static double slack_between(const struct matched_kernel *a, const struct matched_kernel *b)
{
    return clock_error_between(a->series->rank, b->series->rank) + TIMESTAMP_SLACK_NS;
}

static bool starts_after_end(const struct matched_kernel *late, const struct matched_kernel *early)
{
    return (double)time_since(late->start_ns, early->end_ns) > slack_between(late, early);
}

/*
 * True if `later` fits the kernel after `early` far better, as when the peer of `early` was lost.
 */
static bool fits_successor(const struct matched_kernel *early, const struct matched_kernel *later)
{
    double gap_ns = (double)time_since(later->end_ns, early->end_ns) - slack_between(early, later);
    struct matched_kernel successor = {.series = early->series, .index = early->index + 1};
    return gap_ns > 0 && load_kernel(&successor) && !starts_after_end(&successor, later) &&
           8 * fabs((double)time_since(successor.end_ns, later->end_ns)) < gap_ns;
}

/* Whether the kernel that ends next belongs to the collective of the `count` taken so far. */
static bool belongs(const struct group_walk *walk, unsigned count,
                    const struct matched_kernel *next)
{
    const struct matched_kernel *first = &walk->taken[0];
    if (walk->uses_sequence)
        return next->span.sequence == first->span.sequence;
    if (!first->series->is_barrier) {
        /* A send can be over before its receive starts, unless the receive was not recorded. */
        if (!first->series->is_sender)
            return !starts_after_end(next, first);
        uint64_t receiver_began_ns =
            common_time(next->series->rank, next->series->rank->work.first_ns);
        return !starts_after_end(next, first) ||
               first->series->log.count - first->index <= next->series->log.count - next->index ||
               time_since(first->end_ns, receiver_began_ns) >= 0;
    }
    if (starts_after_end(next, first) || fits_successor(first, next))
        return false;
    const struct matched_kernel *previous = &walk->taken[count - 1];
    uint64_t shorter_ns = MIN(next->end_ns - next->start_ns, previous->end_ns - previous->start_ns);
    return !walk->group->is_mixed ||
           (double)time_since(next->end_ns, previous->end_ns) <=
               slack_between(next, previous) + walk->group->spread_ns + (double)shorter_ns / 100;
}

static void take_kernel(struct group_walk *walk, const struct matched_kernel *next)
{
    struct match *match = &walk->match;
    struct matched_kernel *kernel = &walk->taken[match->count++];
    *kernel = *next;
    if (time_since(kernel->start_ns, match->last_to_start->start_ns) > 0)
        match->last_to_start = kernel;
    if (time_since(kernel->end_ns, match->first_to_end->end_ns) < 0)
        match->first_to_end = kernel;
}

static void begin_match(struct group_walk *walk)
{
    walk->match = (struct match){walk->group, walk->taken, 0, walk->next[0].series->is_barrier,
                                 walk->taken, walk->taken};
}

/* The usual case, which needs no sorting: the next kernels of all the series are one collective. */
static bool take_all(struct group_walk *walk)
{
    unsigned count = walk->group->series->len;
    if (walk->live_count < count || walk->group->is_mixed || !walk->next[0].series->is_barrier)
        return false;
    const struct matched_kernel *first = walk->next;
    for (const struct matched_kernel *next = walk->next; next < walk->next + count; next++)
        first = time_since(next->end_ns, first->end_ns) < 0 ? next : first;
    begin_match(walk);
    take_kernel(walk, first);
    for (const struct matched_kernel *next = walk->next; next < walk->next + count; next++) {
        if (next == first)
            continue;
        if (!belongs(walk, walk->match.count, next))
            return false;
        take_kernel(walk, next);
    }
    for (unsigned i = 0; i < count; i++)
        step_series(walk, &walk->next[i]);
    walk->heads.count = 0;
    return true;
}

/* Takes kernels in the order of their ends for as long as they fit, even if some ranks lack one. */
static void take_by_ends(struct group_walk *walk)
{
    for (unsigned i = 0; walk->heads.count < walk->live_count; i++) {
        if (walk->next[i].index < walk->next[i].series->log.count)
            push_head(walk, &walk->next[i]);
    }
    begin_match(walk);
    /* A series gets its next head only afterwards, so it cannot be in one collective twice. */
    struct series_head *spare = walk->heads.items + walk->heads.count;
    do {
        struct series_head head = walk->heads.items[0];
        take_kernel(walk, head.kernel);
        head_heap_pop(&walk->heads);
        *--spare = head;
    } while (walk->heads.count > 0 &&
             belongs(walk, walk->match.count, walk->heads.items[0].kernel));
    /* The heads that were taken lie just beyond the heap, which grows over them again. */
    for (unsigned i = 0; i < walk->match.count; i++) {
        struct matched_kernel *kernel = spare[i].kernel;
        step_series(walk, kernel);
        if (kernel->index < kernel->series->log.count)
            push_head(walk, kernel);
    }
}

/* Returns why the kernels that were taken are no collective, or UNMATCHED_REASON_COUNT. */
static enum unmatched_reason unmatched_reason_of(const struct group_walk *walk)
{
    const struct match *match = &walk->match;
    unsigned required = 0;
    for (unsigned i = 0; i < match->count; i++)
        required += match->kernels[i].series->log.count >= walk->required_length;
    if (match->is_barrier && starts_after_end(match->last_to_start, match->first_to_end))
        return UNMATCHED_no_overlap;
    if (match->count >= 2 && (walk->group->is_mixed || required == walk->required_count))
        return UNMATCHED_REASON_COUNT;
    bool is_outside =
        time_since(match->first_to_end->end_ns, walk->recorded.first_ns) <= 0 ||
        time_since(match->kernels[match->count - 1].end_ns, walk->recorded.last_ns) > 0;
    return is_outside ? UNMATCHED_not_recorded : UNMATCHED_no_overlap;
}

/* Moves on to the group's next collective. False if it has none. */
static bool advance(struct group_walk *walk, uint64_t *unmatched)
{
    while (walk->live_count > 0) {
        if (!take_all(walk))
            take_by_ends(walk);
        enum unmatched_reason reason = unmatched_reason_of(walk);
        if (reason == UNMATCHED_REASON_COUNT)
            return true;
        if (unmatched)
            unmatched[reason] += walk->match.count;
    }
    return false;
}

int match_collectives(struct job *job, match_function *function, void *context, uint64_t *unmatched,
                      struct error *error)
{
    g_autofree struct group_walk *walks = g_new(struct group_walk, job->groups->len);
    struct walk_heap order = {0};
    uint64_t kernels = 0;
    for (unsigned i = 0; i < job->groups->len; i++) {
        struct group_walk *walk = &walks[i];
        walk_init(walk, job->groups->pdata[i]);
        kernels += walk->next[0].series->log.count * walk->group->series->len;
        if (advance(walk, unmatched))
            walk_heap_push(&order, &walk);
    }
    struct progress *progress = job->driver->settings.progress;
    progress_begin(progress, "matching", kernels);
    int status = 0;
    while (status == 0 && order.count > 0) {
        struct group_walk *walk = order.items[0];
        if (function(context, &walk->match, error) < 0 ||
            progress_advance(progress, walk->match.count, error) < 0)
            status = -1;
        else if (advance(walk, unmatched))
            walk_heap_sift_down(&order);
        else
            walk_heap_pop(&order);
    }
    for (unsigned i = 0; i < job->groups->len; i++) {
        g_free(walks[i].next);
        g_free(walks[i].taken);
        g_free(walks[i].heads.items);
    }
    g_free(order.items);
    return status;
}
