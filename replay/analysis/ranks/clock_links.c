#include "replay/analysis/ranks/clock_links.h"

#include <math.h>

#include "replay/analysis/ranks/evidence.h"

enum {
    /* How many times between ends are compared, and after how many a poor shift is given up. */
    PROBE = 32,
    PROBE_FIRST_PART = 8,
    SLIDE_CHUNK = 2048,
    /* When a search that links nothing is given up: for one component, and for one signature. */
    FAILURES_PER_COMPONENT = 2,
    FAILURES_PER_SIGNATURE = 12,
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
        LINK_partial,
        LINK_by_sends,
        LINK_none,
    } strength;
};

/* Kernel `a` of one series goes with kernel `b` of the other, and so on from there. */
struct alignment {
    size_t a, b;
    double cost; /* Roughly the logarithm to base 2 of a typical mismatch in nanoseconds. */
};

static double mismatch_bits(double a_ns, double b_ns)
{
    /* The bits of a double, read as an integer, are close to a multiple of its logarithm. */
    double mismatch = fabs(a_ns - b_ns) + 500;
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

/* Finds where in `inner` the first kernel of `outer` is, if that beats `*cost`; or SIZE_MAX. */
static size_t slide(struct series *outer, struct series *inner, double *cost)
{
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
                sum += mismatch_bits(probe[i], periods[at + i]);
            if (i < length || length == 0)
                continue;
            /* A short overlap proves less, and recordings most often begin together. */
            double mean = sum / (double)length + 6 / sqrt((double)length) - (chunk + at == 0);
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
    *alignment = (struct alignment){.cost = INFINITY};
    int32_t a_first = span_log_at(&a->log, 0).sequence;
    int32_t b_first = span_log_at(&b->log, 0).sequence;
    if (a_first >= 0 && b_first >= 0) {
        while (alignment->a < a->log.count && span_log_at(&a->log, alignment->a).sequence < b_first)
            alignment->a++;
        while (alignment->b < b->log.count && span_log_at(&b->log, alignment->b).sequence < a_first)
            alignment->b++;
        return alignment->a < a->log.count && alignment->b < b->log.count;
    }
    size_t in_b = slide(a, b, &alignment->cost);
    size_t in_a = slide(b, a, &alignment->cost);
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
    /* A constant difference in duration proves nothing here: an offset can make any ends meet. */
    double usual = median_of(evidence.duration_gaps, evidence.count);
    double durations = distance_quantile(evidence.duration_gaps, evidence.count, usual, 0.8);
    double ends = distance_quantile(evidence.end_gaps, evidence.count, 0, 0.8);
    if (!is_barrier)
        link->strength = LINK_by_sends;
    else if (evidence_is_together(&evidence))
        link->strength = evidence.count >= 8 && (is_named || 4 * ends <= durations)
                             ? LINK_proven
                             : LINK_plausible;
    else if (evidence_is_partly_coupled(&evidence) ||
             (is_named && 2 * evidence.together > evidence.count))
        link->strength = LINK_partial;
    /* A few samples fit any line, so such a link must not outrank a better founded one. */
    link->error_ns = samples->fit.scale_ns + (evidence.count < 8 ? 20000.0 / evidence.count : 0);
}

static struct clock_link try_link(struct series *a, struct series *b)
{
    struct clock_link link = {a->rank->node, b->rank->node, .strength = LINK_none};
    struct alignment alignment;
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

static int compare_links(const void *left, const void *right)
{
    const struct clock_link *a = left;
    const struct clock_link *b = right;
    if (a->strength != b->strength)
        return a->strength < b->strength ? -1 : 1;
    return (a->error_ns > b->error_ns) - (a->error_ns < b->error_ns);
}

/* How far the search has come in one signature. */
struct link_search {
    unsigned next_seed, failures;
    unsigned failed[FAILURES_PER_SIGNATURE]; /* The component of each seed that proved no link. */
};

static bool is_exhausted(const struct link_search *search, unsigned component)
{
    unsigned failures = 0;
    for (unsigned i = 0; i < search->failures; i++)
        failures += search->failed[i] == component;
    return failures >= FAILURES_PER_COMPONENT;
}

/* Tries the signature's next seed. Returns 1, or 0 if it has none left, or -1. */
static int continue_search(struct job *job, const GPtrArray *alike, struct link_search *search,
                           GArray *candidates, struct error *error)
{
    while (search->next_seed + 1 < alike->len && search->failures < FAILURES_PER_SIGNATURE) {
        const struct series *seed = alike->pdata[search->next_seed++];
        unsigned component = seed->rank->node->component;
        if (is_exhausted(search, component))
            continue;
        int status = link_from(job, alike, search->next_seed - 1, candidates, error);
        if (status == 0)
            search->failed[search->failures++] = component;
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
    int status = 0;
    for (bool has_searched = true; has_searched && status >= 0;) {
        has_searched = false;
        for (unsigned i = 0; i < count && status >= 0; i++) {
            status =
                continue_search(job, job->signatures->pdata[i], &searches[i], candidates, error);
            has_searched |= status > 0;
        }
    }
    g_array_sort(candidates, compare_links);
    for (unsigned i = 0; i < candidates->len; i++)
        apply_link(job, &g_array_index(candidates, struct clock_link, i));
    return MIN(status, 0);
}
