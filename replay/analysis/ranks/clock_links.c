#include "replay/analysis/ranks/clock_links.h"

#include <math.h>

#include "replay/analysis/ranks/evidence.h"

enum {
    /* How many times between ends are compared, and after how many a poor shift is given up. */
    PROBE = 32,
    PROBE_FIRST_PART = 8,
    SLIDE_CHUNK = 2048,
    /* A search ends after this many ranks of a component, or seeds in all, have proved no link. */
    FAILURES_PER_COMPONENT = 2,
    FAILURES_PER_SIGNATURE = 12,
    /* Separate groups that merely run in step do not end as closely together as this. */
    PROOF_NS = 6000,
    PARTIAL_MISMATCH_MAX_NS = 30000,
};

/* Two series that seem to be peers. */
struct clock_link {
    struct job_node *from, *to;
    struct clock_line line; /* From the own time of one node to that of the other. */
    double error_ns;
    /* The best first. Only a proven link is used at once, since a better one may still be found. */
    enum {
        LINK_proven,
        LINK_plausible,
        LINK_by_sends,
        LINK_none,
    } strength;
};

/* Kernel `a` of one series goes with kernel `b` of the other, and so on from there. */
struct alignment {
    /* A mismatch counts as no more than this, so that a part of the kernels need not fit at all. */
    double mismatch_max_ns;
    size_t a, b;
    double cost; /* Roughly the logarithm to base 2 of a typical mismatch in nanoseconds. */
};

static double mismatch_bits(double a_ns, double b_ns, double max_ns)
{
    /* The bits of a double, read as an integer, are close to a multiple of its logarithm. */
    double mismatch = MIN(fabs(a_ns - b_ns), max_ns) + 500;
    int64_t bits;
    memcpy(&bits, &mismatch, sizeof bits);
    return (double)bits * 0x1p-52 - 1023;
}

/* Returns how many times between successive ends there were, from kernel `first` on. */
static size_t read_periods(struct series *series, size_t first, double *periods, size_t room)
{
    size_t count = MIN(room, series->log.count - first - 1);
    for (size_t i = 0; i < count; i++)
        periods[i] = (double)time_since(span_log_at(&series->log, first + i + 1).end_ns,
                                        span_log_at(&series->log, first + i).end_ns);
    return count;
}

/* Finds where in `inner` the first kernel of `outer` is, if that lowers the cost; or SIZE_MAX. */
static size_t slide(struct series *outer, struct series *inner, struct alignment *alignment)
{
    double *cost = &alignment->cost;
    double probe[PROBE];
    double periods[SLIDE_CHUNK + PROBE];
    size_t probed = read_periods(outer, 0, probe, PROBE);
    size_t best = SIZE_MAX;
    for (size_t chunk = 0; chunk < inner->log.count; chunk += SLIDE_CHUNK) {
        size_t count = read_periods(inner, chunk, periods, G_N_ELEMENTS(periods));
        for (size_t at = 0; at < SLIDE_CHUNK && at < count; at++) {
            size_t length = MIN(probed, count - at);
            size_t i = 0;
            double sum = 0;
            for (; i < length && (i != PROBE_FIRST_PART || sum < (*cost + 2) * (double)i); i++)
                sum += mismatch_bits(probe[i], periods[at + i], alignment->mismatch_max_ns);
            if (i < length || length == 0)
                continue;
            /* A short overlap proves less, and recordings most often begin together. */
            double doubt = 6 / sqrt((double)length) - (chunk + at == 0);
            double mean =
                sum / (double)length + (isfinite(alignment->mismatch_max_ns) ? doubt / 3 : doubt);
            if (mean < *cost) {
                *cost = mean;
                best = chunk + at;
            }
        }
    }
    return best;
}

static bool align(struct series *a, struct series *b, struct alignment *alignment)
{
    int32_t a_first = span_log_at(&a->log, 0).sequence;
    int32_t b_first = span_log_at(&b->log, 0).sequence;
    if (a_first >= 0 && b_first >= 0) {
        while (alignment->a < a->log.count && span_log_at(&a->log, alignment->a).sequence < b_first)
            alignment->a++;
        while (alignment->b < b->log.count && span_log_at(&b->log, alignment->b).sequence < a_first)
            alignment->b++;
        return alignment->a < a->log.count && alignment->b < b->log.count;
    }
    size_t in_b = slide(a, b, alignment);
    size_t in_a = slide(b, a, alignment);
    if (in_a != SIZE_MAX)
        alignment->a = in_a;
    else if (in_b != SIZE_MAX)
        alignment->b = in_b;
    return in_a != SIZE_MAX || in_b != SIZE_MAX || a->log.count == b->log.count;
}

/* Pairs of kernels, spread evenly over a part of series `a`, and the line through their ends. */
struct link_samples {
    struct logged_span a[EVIDENCE_SAMPLES], b[EVIDENCE_SAMPLES];
    size_t count;
    struct clock_line base; /* It maps the first pair's ends onto each other. */
    struct fitted_line fit; /* What is added to that. */
};

static struct clock_line line_of(const struct link_samples *samples)
{
    return (struct clock_line){
        samples->base.at_ns,
        (int64_t)((uint64_t)samples->base.offset_ns + (uint64_t)llround(samples->fit.offset_ns)),
        samples->fit.drift};
}

/* Kernels are paired by their order. Where one is missing, the line so far takes over. */
static void sample_and_fit(struct link_samples *samples, struct series *a, struct series *b,
                           const struct alignment *alignment, size_t length)
{
    struct clock_line line = line_of(samples);
    struct clock_sample points[EVIDENCE_SAMPLES];
    size_t wanted = MIN(length, EVIDENCE_SAMPLES);
    samples->count = 0;
    for (size_t i = 0; i < wanted; i++) {
        size_t step = i * length / wanted;
        struct logged_span own = span_log_at(&a->log, alignment->a + step);
        struct logged_span other = span_log_at(&b->log, alignment->b + step);
        uint64_t expected_ns = clock_line_map(&line, own.end_ns);
        double time_ns = (double)time_since(own.end_ns, line.at_ns);
        double miss_ns = fabs((double)time_since(other.end_ns, expected_ns));
        struct logged_span nearest = span_log_at(&b->log, series_nearest_end(b, expected_ns));
        if (length > PROBE + 1 && miss_ns > samples->fit.scale_ns &&
            fabs((double)time_since(nearest.end_ns, expected_ns)) < 4 * samples->fit.scale_ns)
            other = nearest;
        uint64_t based_ns = clock_line_map(&samples->base, own.end_ns);
        points[i] = (struct clock_sample){time_ns, (double)time_since(other.end_ns, based_ns), 1};
        samples->a[i] = own;
        samples->b[samples->count++] = other;
    }
    fit_robust_line(&samples->fit, points, samples->count);
}

static void judge(struct clock_link *link, const struct link_samples *samples, bool is_barrier,
                  bool is_named)
{
    struct evidence evidence = {0};
    for (size_t i = 0; i < samples->count; i++) {
        struct window mapped = {clock_line_map(&link->line, samples->a[i].start_ns),
                                clock_line_map(&link->line, samples->a[i].end_ns)};
        evidence_add(&evidence, mapped,
                     (struct window){samples->b[i].start_ns, samples->b[i].end_ns}, 0);
    }
    double ends_ns = distance_quantile(evidence.end_gaps, evidence.count, 0, 0.8);
    /* A constant difference in duration proves nothing here: an offset can make any ends meet. */
    double usual_ns = median_of(evidence.duration_gaps, evidence.count);
    double durations_ns = distance_quantile(evidence.duration_gaps, evidence.count, usual_ns, 0.8);
    bool is_proven =
        evidence.count >= 8 && (is_named || (ends_ns <= PROOF_NS && 4 * ends_ns <= durations_ns));
    bool is_partly_exact =
        evidence.count >= 24 &&
        distance_quantile(evidence.end_gaps, evidence.count, 0, 0.25) <= PROOF_NS / 2.0;
    if (!is_barrier)
        link->strength = LINK_by_sends;
    else if (evidence_is_together(&evidence) && is_proven)
        link->strength = LINK_proven;
    else if (evidence_is_together(&evidence) || evidence_is_partly_coupled(&evidence) ||
             is_partly_exact || (is_named && 2 * evidence.together > evidence.count))
        link->strength = LINK_plausible;
    /* A few samples fit any line, so such a link must not outrank a better founded one. */
    link->error_ns = samples->fit.scale_ns + (evidence.count < 8 ? 20000.0 / evidence.count : 0);
}

static struct clock_link try_alignment(struct series *a, struct series *b, double mismatch_max_ns)
{
    struct clock_link link = {a->rank->node, b->rank->node, .strength = LINK_none};
    struct alignment alignment = {mismatch_max_ns, .cost = INFINITY};
    if (!align(a, b, &alignment))
        return link;
    uint64_t first_ns = span_log_at(&a->log, alignment.a).end_ns;
    struct link_samples samples = {
        .base = {first_ns, time_since(span_log_at(&b->log, alignment.b).end_ns, first_ns), 0}};
    /* Each fit knows the drift well enough to find the kernels of a part four times as long. */
    size_t shared = MIN(a->log.count - alignment.a, b->log.count - alignment.b);
    for (size_t length = PROBE + 1;; length *= 4) {
        sample_and_fit(&samples, a, b, &alignment, MIN(length, shared));
        if (length >= shared)
            break;
    }
    link.line = line_of(&samples);
    judge(&link, &samples, a->is_barrier, a->is_named);
    return link;
}

static int compare_links(const void *left, const void *right)
{
    const struct clock_link *a = left;
    const struct clock_link *b = right;
    if (a->strength != b->strength)
        return a->strength < b->strength ? -1 : 1;
    return (a->error_ns > b->error_ns) - (a->error_ns < b->error_ns);
}

/* Series that mix the collectives of several groups share only a part, which needs a second try. */
static struct clock_link try_link(struct series *a, struct series *b)
{
    struct clock_link whole = try_alignment(a, b, INFINITY);
    if (whole.strength == LINK_proven || a->is_named)
        return whole;
    struct clock_link part = try_alignment(a, b, PARTIAL_MISMATCH_MAX_NS);
    return compare_links(&part, &whole) < 0 ? part : whole;
}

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
    unsigned moved = link->from->component;
    if (moved == link->to->component)
        return;
    double error_ns = link->error_ns + link->to->error_ns;
    struct clock_line across = clock_line_chain(clock_line_invert(&link->from->line), link->line);
    move_component(job, moved, clock_line_chain(across, link->to->line));
    for (struct job_node *node = job->nodes; node < job->nodes + job->node_count; node++) {
        if (node->component == moved) {
            node->component = link->to->component;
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
        struct clock_link link = try_link(other, anchor);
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
    return (a->rank->index > b->rank->index) - (a->rank->index < b->rank->index);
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

/* The signatures take turns, since one whose groups span the nodes makes the others' search moot.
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
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_unref(searches[i].series);
    g_array_sort(candidates, compare_links);
    for (unsigned i = 0; i < candidates->len; i++)
        apply_link(job, &g_array_index(candidates, struct clock_link, i));
    return MIN(status, 0);
}
