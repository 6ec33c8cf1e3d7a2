#include "replay/analysis/ranks/lateness.h"

#include <math.h>

#include "replay/analysis/ranks/collect.h"
#include "replay/base/hash.h"

enum {
    /* A comparison goes back over at most this many collectives of the same ranks. */
    LOOK_BACK = 8,
    MEMBER_SETS_MAX = 65536,
    INHERITED_MAX = 4,
};

/* Smaller shares of one rank's lateness are noise. */
#define SHARE_MIN 0.005

/* A cause with an amount of time. Its key says which rank's lateness it explains. */
struct blame {
    struct entity_key key; /* run: the late rank; pid: the origin; kind; number: the label. */
    double ns;
};

/*
 * Why the ranks that one rank has waited for were late. If that rank is then late itself, its time
 * of waiting is blamed on these causes.
 */
struct inherited_blame {
    struct blame causes[INHERITED_MAX];
    unsigned group_size; /* Of the last collective that brought it into step with others. */
};

/* When the last collectives of one set of ranks ended, in common time. */
struct member_set {
    struct entity_key key;
    uint64_t ends_ns[LOOK_BACK];
    uint64_t count, in_step_count; /* Of all, and up to the last that left them in step. */
};

/* What the late rank [0] and its peer [1] spent on one label. */
struct label_use {
    double ns[2], launches[2], grid[2];
    bool is_listed;
};

struct lateness {
    struct job *job;
    GHashTable *sets, *totals;
    struct inherited_blame *inherited; /* For each rank. */

    /* For the current collective: */
    struct label_use *uses; /* For each label. */
    GArray *used;           /* The labels in use. */
    GArray *parts;          /* Of `struct blame`. */
    struct late_cause largest;
};

struct lateness *lateness_create(struct job *job)
{
    struct lateness *lateness = g_new(struct lateness, 1);
    *lateness = (struct lateness){
        .job = job,
        .sets = entity_table_new(g_free),
        .totals = entity_table_new(g_free),
        .inherited = g_new0(struct inherited_blame, job->ranks->len),
        .uses = g_new0(struct label_use, job->labels->len),
        .used = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .parts = g_array_new(FALSE, FALSE, sizeof(struct blame)),
    };
    return lateness;
}

void lateness_destroy(struct lateness *lateness)
{
    g_hash_table_destroy(lateness->sets);
    g_hash_table_destroy(lateness->totals);
    g_free(lateness->inherited);
    g_free(lateness->uses);
    g_array_unref(lateness->used);
    g_array_unref(lateness->parts);
    g_free(lateness);
}

static uint64_t compute_until(const struct job *job, struct job_gpu *gpu, uint64_t time_ns)
{
    size_t started = span_log_count_until(&gpu->kernels, time_ns);
    if (started == 0)
        return 0;
    struct logged_span last = span_log_at(&gpu->kernels, started - 1);
    bool computes = job_label(job, last.label)->kind == WORK_compute;
    return (uint64_t)last.value + (computes ? MIN(time_ns, last.end_ns) - last.start_ns : 0);
}

uint64_t gpu_compute_between(const struct job *job, struct job_gpu *gpu, uint64_t begin_ns,
                             uint64_t end_ns)
{
    uint64_t before_ns = compute_until(job, gpu, begin_ns);
    return compute_until(job, gpu, end_ns) - before_ns;
}

/* Adds the spans within a window to one side's uses. Returns their time. */
static double add_uses(struct lateness *lateness, unsigned side, struct span_log *log,
                       struct window window)
{
    double total_ns = 0;
    for (size_t i = MAX(span_log_count_until(log, window.first_ns), 1) - 1; i < log->count; i++) {
        struct logged_span span = span_log_at(log, i);
        if (span.start_ns >= window.last_ns)
            break;
        if (span.end_ns <= window.first_ns || span.end_ns == span.start_ns)
            continue;
        double ns =
            (double)(MIN(span.end_ns, window.last_ns) - MAX(span.start_ns, window.first_ns));
        struct label_use *use = &lateness->uses[span.label];
        if (!use->is_listed)
            g_array_append_val(lateness->used, span.label);
        use->is_listed = true;
        use->ns[side] += ns;
        double share = ns / (double)(span.end_ns - span.start_ns);
        use->launches[side] += share;
        use->grid[side] += share * span.sequence;
        total_ns += ns;
    }
    return total_ns;
}

/* Adds up what a member did before its kernel. Returns the rest: its time in other collectives. */
static double add_member(struct lateness *lateness, unsigned side,
                         const struct matched_kernel *member, uint64_t begin_ns)
{
    struct job_rank *rank = member->series->rank;
    struct window window = {own_time(rank, begin_ns), member->span.start_ns};
    if (time_since(window.first_ns, rank->work.first_ns) < 0)
        window.first_ns = rank->work.first_ns;
    if (window.first_ns >= window.last_ns)
        return 0;
    return (double)(window.last_ns - window.first_ns) -
           add_uses(lateness, side, &rank->gpu->kernels, window) -
           add_uses(lateness, side, &rank->gpu->idle, window);
}

static void add_part(struct lateness *lateness, const struct job_rank *rank, enum late_kind kind,
                     uint32_t label, double ns)
{
    struct blame part = {{rank->index, (int32_t)rank->index, (int32_t)kind, 0, label}, ns};
    if (ns > 0)
        g_array_append_val(lateness->parts, part);
}

/*
 * More launches, at the peer's speed, are more work, and the rest is slowness. So is a larger grid
 * if the time grew with it: an autotuner may give two ranks different grids for the same work.
 */
static void add_excess(struct lateness *lateness, const struct job_rank *rank, uint32_t label)
{
    struct label_use use = lateness->uses[label];
    lateness->uses[label] = (struct label_use){0};
    double excess_ns = use.ns[0] - use.ns[1];
    if (job_label(lateness->job, label)->kind == WORK_nothing) {
        add_part(lateness, rank, LATE_idle, label, excess_ns);
    } else if (use.launches[1] == 0) {
        add_part(lateness, rank, LATE_more_work, label, excess_ns);
    } else {
        double by_grid_ns = (use.grid[0] / use.grid[1] - 1) * use.ns[1];
        double more_ns = (use.launches[0] / use.launches[1] - 1) * use.ns[1];
        if (by_grid_ns > more_ns && by_grid_ns < 2 * excess_ns)
            more_ns = by_grid_ns;
        more_ns = fmin(more_ns, excess_ns);
        add_part(lateness, rank, LATE_more_work, label, more_ns);
        add_part(lateness, rank, LATE_slower_kernel, label, excess_ns - more_ns);
    }
}

/* Time in other collectives goes to whatever made the ranks late that it waited for there. */
static void add_waiting(struct lateness *lateness, const struct job_rank *rank, double ns)
{
    const struct blame *causes = lateness->inherited[rank->index].causes;
    double total_ns = 0;
    for (unsigned i = 0; i < INHERITED_MAX; i++)
        total_ns += causes[i].ns;
    for (unsigned i = 0; i < INHERITED_MAX && ns > 0 && causes[i].ns > 0; i++) {
        struct blame part = {causes[i].key, fmin(ns, total_ns) * causes[i].ns / total_ns};
        part.key.run = rank->index;
        g_array_append_val(lateness->parts, part);
    }
    add_part(lateness, rank, LATE_more_work, LABEL_COMMUNICATION, ns - total_ns);
}

/* The member that waited least among those that waited at least as long as the average. */
static const struct matched_kernel *typical_peer(const struct match *match,
                                                 const struct collective *collective)
{
    uint64_t mean_ns = MAX(collective->caused_ns / (MAX(match->count, 2) - 1), 1);
    unsigned best = match->count;
    for (unsigned i = 0; i < match->count; i++) {
        uint64_t wait_ns = collective->members[i].wait_ns;
        if (wait_ns >= mean_ns &&
            (best == match->count || wait_ns < collective->members[best].wait_ns))
            best = i;
    }
    return &match->kernels[best];
}

static void find_parts(struct lateness *lateness, const struct member_set *set,
                       const struct matched_kernel *late, const struct matched_kernel *peer)
{
    struct job_rank *rank = late->series->rank;
    uint64_t since = MIN(set->count - set->in_step_count + 1, LOOK_BACK);
    uint64_t first_work_ns = common_time(rank, rank->work.first_ns);
    uint64_t begin_ns = set->ends_ns[(set->count - MIN(since, set->count)) % LOOK_BACK];
    if (since > set->count) {
        /* They have not been in step yet, and what came before a GPU's first kernel is unknown. */
        uint64_t lead_ns = late->start_ns - peer->start_ns;
        begin_ns = common_time(peer->series->rank, peer->series->rank->work.first_ns);
        if (time_since(first_work_ns - lead_ns, begin_ns) > 0)
            begin_ns = first_work_ns - lead_ns;
        add_part(lateness, rank, LATE_idle, LABEL_LATE_START,
                 (double)time_since(first_work_ns, begin_ns));
    }
    double rest_ns =
        add_member(lateness, 0, late, begin_ns) - add_member(lateness, 1, peer, begin_ns);
    for (unsigned i = 0; i < lateness->used->len; i++)
        add_excess(lateness, rank, g_array_index(lateness->used, uint32_t, i));
    g_array_set_size(lateness->used, 0);
    /* Idle time is logged only within the user's window. */
    bool is_logged = lateness->job->has_idle && late->span.start_ns <= rank->node->window.last_ns &&
                     late->span.start_ns - MIN(late->start_ns - begin_ns, late->span.start_ns) >=
                         rank->node->window.first_ns;
    if (is_logged)
        add_waiting(lateness, rank, rest_ns);
    if (!is_logged || lateness->parts->len == 0)
        add_part(lateness, rank, LATE_idle, LABEL_UNKNOWN, fmax(rest_ns, 1));
}

static struct late_cause cause_of(const struct job *job, const struct blame *blame)
{
    struct late_cause cause = {(enum late_kind)blame->key.kind,
                               job_label(job, (uint32_t)blame->key.number)->what,
                               job->ranks->pdata[blame->key.pid]};
    cause.what.ns = (uint64_t)blame->ns;
    return cause;
}

/* Scales the parts to the time that the others lost, and returns the largest. */
static struct blame share_out(struct lateness *lateness, uint64_t caused_ns, bool counts)
{
    struct blame *parts = (void *)lateness->parts->data;
    struct blame *largest = parts;
    double total_ns = 0;
    for (struct blame *part = parts; part < parts + lateness->parts->len; part++) {
        total_ns += part->ns;
        largest = part->ns > largest->ns ? part : largest;
    }
    double least_ns = fmin(SHARE_MIN * total_ns, largest->ns);
    for (struct blame *part = parts; part < parts + lateness->parts->len; part++)
        total_ns -= part->ns < least_ns ? part->ns : 0;
    for (struct blame *part = parts; counts && part < parts + lateness->parts->len; part++) {
        if (part->ns >= least_ns)
            ((struct blame *)entity_table_get(lateness->totals, &part->key, sizeof *part))->ns +=
                part->ns / total_ns * (double)caused_ns;
    }
    struct blame result = {largest->key, largest->ns / total_ns * (double)caused_ns};
    g_array_set_size(lateness->parts, 0);
    return result;
}

/* Keeps the few largest causes. They stay at the front, and unused ones have no time. */
static void inherit(struct inherited_blame *inherited, const struct blame *cause, uint64_t ns)
{
    struct blame *smallest = inherited->causes;
    for (struct blame *each = inherited->causes; each < inherited->causes + INHERITED_MAX; each++) {
        if (each->key.pid == cause->key.pid && each->key.kind == cause->key.kind &&
            each->key.number == cause->key.number && each->ns > 0) {
            each->ns += (double)ns;
            return;
        }
        smallest = each->ns < smallest->ns ? each : smallest;
    }
    if ((double)ns > smallest->ns)
        *smallest = (struct blame){cause->key, (double)ns};
}

static struct member_set *set_of(struct lateness *lateness, const struct match *match)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < match->count; i++)
        hash += hash_number(1, match->kernels[i].series->rank->index);
    if (g_hash_table_size(lateness->sets) == MEMBER_SETS_MAX)
        g_hash_table_remove_all(lateness->sets);
    return entity_table_get(lateness->sets, &(struct entity_key){.number = (int64_t)hash},
                            sizeof(struct member_set));
}

/* A rank that computes while a collective ends has not waited for it, and may still lag. */
static bool leaves_in_step(const struct job *job, const struct match *match)
{
    for (unsigned i = 0; i < match->count; i++) {
        const struct matched_kernel *kernel = &match->kernels[i];
        if (gpu_compute_between(job, kernel->series->rank->gpu, kernel->span.end_ns - 1,
                                kernel->span.end_ns))
            return false;
    }
    return true;
}

void lateness_add(struct lateness *lateness, const struct match *match,
                  struct collective *collective, bool counts)
{
    struct member_set *set = set_of(lateness, match);
    struct blame largest = {0};
    if (collective->caused_ns) {
        find_parts(lateness, set, match->last_to_start, typical_peer(match, collective));
        largest = share_out(lateness, collective->caused_ns, counts);
        lateness->largest = cause_of(lateness->job, &largest);
        collective->cause = &lateness->largest;
    }
    bool is_in_step = leaves_in_step(lateness->job, match);
    set->ends_ns[set->count++ % LOOK_BACK] = match->first_to_end->end_ns;
    set->in_step_count = is_in_step ? set->count : set->in_step_count;
    for (unsigned i = 0; i < match->count; i++) {
        /* What it inherited in small groups has been passed on once it has met a larger group. */
        struct inherited_blame *inherited =
            &lateness->inherited[match->kernels[i].series->rank->index];
        if (is_in_step && inherited->group_size != match->count)
            *inherited = (struct inherited_blame){.group_size = match->count};
        if (collective->members[i].exposed_wait_ns)
            inherit(inherited, &largest, collective->members[i].exposed_wait_ns);
    }
}

static int largest_first(const void *left, const void *right)
{
    const struct blame *a = left;
    const struct blame *b = right;
    if (a->ns != b->ns)
        return a->ns > b->ns ? -1 : 1;
    return memcmp(&a->key, &b->key, sizeof a->key);
}

void lateness_finish(struct lateness *lateness)
{
    const GPtrArray *ranks = lateness->job->ranks;
    GList *totals = g_list_sort(g_hash_table_get_values(lateness->totals), largest_first);
    g_autofree uint64_t *sums_ns = g_new0(uint64_t, ranks->len);
    for (const GList *each = totals; each; each = each->next) {
        const struct blame *total = each->data;
        struct late_cause cause = cause_of(lateness->job, total);
        g_array_append_val(((struct rank *)ranks->pdata[total->key.run])->causes, cause);
        sums_ns[total->key.run] += cause.what.ns;
    }
    g_list_free(totals);
    /* What the rounding has lost goes to the largest. */
    for (unsigned i = 0; i < ranks->len; i++) {
        struct rank *rank = ranks->pdata[i];
        if (rank->causes->len > 0)
            g_array_index(rank->causes, struct late_cause, 0).what.ns +=
                rank->caused_ns - sums_ns[i];
    }
}
