#include "replay/analysis/ranks/alignment.h"

#include "replay/analysis/ranks/evidence.h"
#include "replay/analysis/ranks/robust_stats.h"
#include "replay/base/numbers.h"

enum {
    /* How many times between ends are compared, and after how many a poor shift is given up. */
    PROBE = 32,
    PROBE_FIRST_PART = 8,
    SLIDE_CHUNK = 2048,
    /* Separate groups that merely run in step do not end as closely together as this. */
    PROOF_NS = 6000,
    PARTIAL_MISMATCH_MAX_NS = 30000,
    /* The wall clocks of a cluster's nodes agree at least this well. */
    WALL_CLOCK_ERROR_NS = 20000000,
};

/* Kernel `a` of one series goes with kernel `b` of the other, and so on from there. */
struct alignment {
    size_t a, b;
};

struct slide_search {
    /* A mismatch counts as no more than this, so that a part of the kernels need not fit at all. */
    double mismatch_max_ns;
    double cost; /* Of the best shift so far. */
};

/*
 * By how many bits chance alone may lower the mean mismatch of so few pairs. Two pairs prove
 * nothing, since a line fits any two.
 */
static double chance_bits(size_t pairs)
{
    return pairs <= 2 ? 12 : 8 / sqrt((double)pairs - 2);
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
static size_t slide(struct series *outer, struct series *inner, struct slide_search *search)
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
            for (; i < length && (i != PROBE_FIRST_PART || sum < (search->cost + 1) * (double)i);
                 i++)
                sum +=
                    mismatch_bits(MIN(fabs(probe[i] - periods[at + i]), search->mismatch_max_ns));
            if (i < length || length == 0)
                continue;
            /* Mismatches that are capped vary less. */
            double doubt = chance_bits(length + 1) / (isfinite(search->mismatch_max_ns) ? 3 : 1);
            if (sum / (double)length + doubt < search->cost) {
                search->cost = sum / (double)length + doubt;
                best = chunk + at;
            }
        }
    }
    return best;
}

static struct alignment align_by_periods(struct series *a, struct series *b, double mismatch_max_ns)
{
    struct slide_search search = {mismatch_max_ns, INFINITY};
    size_t in_b = slide(a, b, &search);
    size_t in_a = slide(b, a, &search);
    if (in_a != SIZE_MAX)
        return (struct alignment){in_a, 0};
    return (struct alignment){0, in_b == SIZE_MAX ? 0 : in_b};
}

static struct alignment align_by_sequence(struct series *a, struct series *b)
{
    int32_t first = MAX(span_log_at(&a->log, 0).sequence, span_log_at(&b->log, 0).sequence);
    struct alignment alignment = {0};
    while (alignment.a < a->log.count && span_log_at(&a->log, alignment.a).sequence < first)
        alignment.a++;
    while (alignment.b < b->log.count && span_log_at(&b->log, alignment.b).sequence < first)
        alignment.b++;
    return alignment;
}

/* Takes the two clocks to be nearly the same. */
static struct alignment align_by_time(struct series *a, struct series *b)
{
    uint64_t first_ns = MAX(span_log_at(&a->log, 0).end_ns, span_log_at(&b->log, 0).end_ns);
    return (struct alignment){series_nearest_end(a, first_ns), series_nearest_end(b, first_ns)};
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

static void judge(struct clock_link *link, const struct link_samples *samples)
{
    struct evidence evidence = {0};
    for (size_t i = 0; i < samples->count; i++) {
        struct window mapped = {clock_line_map(&link->line, samples->a[i].start_ns),
                                clock_line_map(&link->line, samples->a[i].end_ns)};
        evidence_add(&evidence, mapped,
                     (struct window){samples->b[i].start_ns, samples->b[i].end_ns}, 0);
        link->mismatch += mismatch_bits(evidence.end_gaps[i]) / (double)samples->count;
    }
    link->cost = link->mismatch + chance_bits(samples->count);
    link->error_ns = samples->fit.scale_ns;
    double ends_ns = distance_quantile(evidence.end_gaps, evidence.count, 0, 0.8);
    /* A constant difference in duration proves nothing here: an offset can make any ends meet. */
    double usual_ns = median_of(evidence.duration_gaps, evidence.count);
    double durations_ns = distance_quantile(evidence.duration_gaps, evidence.count, usual_ns, 0.8);
    bool is_numbered = samples->a[0].sequence >= 0 && samples->b[0].sequence >= 0;
    bool is_exact = evidence.count >= 8 && ends_ns <= PROOF_NS && 4 * ends_ns <= durations_ns;
    bool is_partly_exact =
        evidence.count >= 24 &&
        distance_quantile(evidence.end_gaps, evidence.count, 0, 0.25) <= PROOF_NS / 2.0;
    if (!link->from->is_barrier)
        link->strength = LINK_by_sends;
    else if (evidence_is_together(&evidence) && (is_exact || (is_numbered && evidence.count >= 8)))
        link->strength = LINK_proven;
    else if (evidence_is_together(&evidence) || evidence_is_partly_coupled(&evidence) ||
             is_partly_exact || (link->from->is_named && 2 * evidence.together > evidence.count))
        link->strength = LINK_plausible;
    link->is_guess =
        !is_numbered && !is_partly_exact && (evidence.count < 4 || ends_ns > 2 * PROOF_NS);
}

static struct clock_link try_alignment(struct series *a, struct series *b,
                                       struct alignment alignment)
{
    struct clock_link link = {a, b, .strength = LINK_none};
    if (alignment.a >= a->log.count || alignment.b >= b->log.count)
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
    judge(&link, &samples);

    /* Recordings most often hold the same collectives, and wall clocks most often agree. */
    bool begin_together = alignment.a == 0 && alignment.b == 0;
    bool end_together = a->log.count - alignment.a == b->log.count - alignment.b;
    bool dates_agree = a->rank->result.node->origin.is_wall_clock &&
                       b->rank->result.node->origin.is_wall_clock &&
                       fabs((double)link.line.offset_ns) < WALL_CLOCK_ERROR_NS;
    link.cost -=
        0.5 * (begin_together + end_together) + (begin_together && end_together) + 2 * dates_agree;
    link.is_guess &= !(begin_together && end_together) && !dates_agree;
    return link;
}

int clock_link_compare(const void *left, const void *right)
{
    const struct clock_link *a = left;
    const struct clock_link *b = right;
    return FIRST_ORDER(ORDER(a->strength, b->strength), ORDER(a->cost, b->cost));
}

static void keep_better(struct clock_link *best, struct alignment alignment)
{
    struct clock_link link = try_alignment(best->from, best->to, alignment);
    if (clock_link_compare(&link, best) < 0)
        *best = link;
}

struct clock_link align_series(struct series *from, struct series *to)
{
    if (span_log_at(&from->log, 0).sequence >= 0 && span_log_at(&to->log, 0).sequence >= 0)
        return try_alignment(from, to, align_by_sequence(from, to));
    struct clock_link best = try_alignment(from, to, (struct alignment){0, 0});
    if (best.strength != LINK_proven && from->rank->result.node->origin.is_wall_clock)
        keep_better(&best, align_by_time(from, to));
    if (best.strength != LINK_proven)
        keep_better(&best, align_by_periods(from, to, INFINITY));
    /* Series that mix the collectives of several groups have only a part in common. */
    if (best.strength != LINK_proven && !from->is_named)
        keep_better(&best, align_by_periods(from, to, PARTIAL_MISMATCH_MAX_NS));
    return best;
}
