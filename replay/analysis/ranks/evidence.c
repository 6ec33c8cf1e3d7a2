#include "replay/analysis/ranks/evidence.h"

#include <math.h>

void evidence_add(struct evidence *evidence, struct window a, struct window b, double error_ns)
{
    double a_ns = (double)time_since(a.last_ns, a.first_ns);
    double b_ns = (double)time_since(b.last_ns, b.first_ns);
    double later_ns = (double)time_since(a.last_ns, b.last_ns);
    double end_gap = fmax(fabs(later_ns) - error_ns, 0);
    double overlap_ns = fmin(a_ns - later_ns, b_ns + later_ns);
    bool is_nested = fabs(later_ns) <= (later_ns < 0 ? b_ns - a_ns : a_ns - b_ns);
    bool is_together = overlap_ns >= -(error_ns + TIMESTAMP_SLACK_NS) &&
                       (is_nested || end_gap <= 2 * fmin(a_ns, b_ns) + TIMESTAMP_SLACK_NS);
    evidence->together += is_together;
    evidence->coupled +=
        is_together && 8 * fmax(fabs(later_ns), EVIDENCE_NOISE_NS) < fabs(a_ns - b_ns);
    evidence->independent +=
        !is_together || (end_gap > EVIDENCE_NOISE_NS && 3 * fabs(a_ns - b_ns) < end_gap);
    evidence->end_gaps[evidence->count] = end_gap;
    evidence->duration_gaps[evidence->count++] = a_ns - b_ns;
}

size_t series_nearest_end(struct series *series, uint64_t end_ns)
{
    size_t started = span_log_count_until(&series->log, time_since(end_ns, 0) < 0 ? 0 : end_ns);
    size_t best = 0;
    double best_gap = INFINITY;
    for (size_t i = MAX(started, 2) - 2; i <= started && i < series->log.count; i++) {
        double gap = fabs((double)time_since(span_log_at(&series->log, i).end_ns, end_ns));
        if (gap < best_gap) {
            best = i;
            best_gap = gap;
        }
    }
    return best;
}
