#include "replay/analysis/summary/outliers.h"

#include <inttypes.h>

/* The calls of a total come shortest first, so the limit is known before any call is above it. */
struct search {
    struct outliers *outliers;
    unsigned alike;
    bool has_passed_first;
    uint64_t seen, median_ns;
    double limit_ns;
};

static void begin_total(void *context, const struct total *total G_GNUC_UNUSED)
{
    struct search *search = context;
    *search = (struct search){search->outliers, search->alike, .limit_ns = INFINITY};
}

static void rank(const struct search *search, struct ranking *ranking, const struct total *total,
                 const struct occurrence *call)
{
    ranking_add(ranking, &(struct ranked){call->duration_ns - search->median_ns, total->subject,
                                          total->timing, *call, search->median_ns});
}

static void set_limit(struct search *search, const struct total *total, uint64_t high_ns)
{
    double median = (double)search->median_ns;
    double margin = MAX(OUTLIER_SPREADS * ((double)high_ns - median), ANOMALY_LEAST_NS);
    search->limit_ns = MAX(OUTLIER_FACTOR * median, median + margin);
    if ((double)total->first.duration_ns > search->limit_ns)
        rank(search, &search->outliers->first, total, &total->first);
}

static void take_call(void *context, const struct total *total, const struct occurrence *call)
{
    struct search *search = context;
    uint64_t later = total->timing.calls - 1;
    if (later < OUTLIER_LEAST_CALLS)
        return;
    if (!search->has_passed_first && call->start_ns == total->first.start_ns &&
        call->duration_ns == total->first.duration_ns) {
        search->has_passed_first = true;
        return;
    }
    if (++search->seen == (later + 1) / 2)
        search->median_ns = call->duration_ns;
    if (search->seen == (9 * later + 9) / 10)
        set_limit(search, total, call->duration_ns);
    if ((double)call->duration_ns <= search->limit_ns)
        return;

    struct outliers *outliers = search->outliers;
    outliers->slow_calls++;
    if (!search->alike || later - search->seen < search->alike)
        rank(search, &outliers->slow, total, call);
}

int outliers_find(struct outliers *outliers, struct tallies *calls, unsigned alike,
                  unsigned workers, struct progress *progress, struct error *error)
{
    struct search search = {.outliers = outliers, .alike = alike};
    struct tallies_reader reader = {begin_total, take_call, &search};
    int status = tallies_read(calls, &reader, workers, progress, error);
    ranking_settle(&outliers->slow);
    ranking_settle(&outliers->first);
    return status;
}

char *shape_describe(const struct subject *subject)
{
    const uint64_t *grid = subject->shape.grid;
    const uint32_t *group = subject->shape.workgroup;
    if (grid[0] || group[0])
        return g_strdup_printf("grid %" PRIu64 "x%" PRIu64 "x%" PRIu64 ", workgroup %ux%ux%u",
                               grid[0], grid[1], grid[2], group[0], group[1], group[2]);
    return subject->shape.size ? g_strdup_printf("%" PRIu64 " bytes", subject->shape.size) : NULL;
}
