#include "replay/analysis/summary/outliers.h"

#include <inttypes.h>

int outliers_add(struct outliers *outliers, const struct sort_key *group,
                 const struct single_call *call, struct error *error)
{
    struct sort_key key = {group->major, group->middle, call->duration_ns};
    uint8_t *at = varint_put(sort_queue_room(outliers->calls), call->start_ns);
    return sort_queue_commit(outliers->calls, &key, varint_put_signed(at, call->tid), error);
}

static int read_call(struct outliers *outliers, struct single_call *call, struct error *error)
{
    const struct record *record;
    if (sort_queue_next(outliers->calls, &record, error) <= 0)
        return fail(error, "cannot read back the durations of the calls");
    const uint8_t *at = record->bytes;
    call->start_ns = varint_get(&at);
    call->duration_ns = record->key.minor;
    call->tid = varint_get_signed(&at);
    return 0;
}

static double limit_of(uint64_t median_ns, uint64_t percentile_90_ns)
{
    double median = (double)median_ns;
    double margin = MAX(OUTLIER_SPREADS * ((double)percentile_90_ns - median), ANOMALY_LEAST_NS);
    return MAX(OUTLIER_FACTOR * median, median + margin);
}

/* The calls come shortest first, so the limit is known before any call is above it. */
int outliers_search(struct outliers *outliers, const char *name, const struct summary_row *group,
                    struct error *error)
{
    const struct single_call *first = &group->call;
    struct summary_row row = *group;
    uint64_t later = group->timing.calls - 1;
    uint64_t seen = 0;
    double limit_ns = INFINITY;
    for (uint64_t i = 0; i <= later; i++) {
        if (read_call(outliers, &row.call, error) < 0)
            return -1;
        bool is_first = i == seen && row.call.start_ns == first->start_ns &&
                        row.call.duration_ns == first->duration_ns;
        if (is_first || later < OUTLIER_LEAST_CALLS)
            continue;
        if (++seen == (later + 1) / 2)
            row.median_ns = row.call.duration_ns;
        if (seen == (9 * later + 9) / 10)
            limit_ns = limit_of(row.median_ns, row.call.duration_ns);
        if ((double)row.call.duration_ns <= limit_ns)
            continue;
        outliers->slow_calls++;
        if (!outliers->per_group || later - seen < outliers->per_group)
            row_ranking_add(outliers->slow, row.call.duration_ns - row.median_ns, name, &row);
    }
    row.call = *first;
    if ((double)first->duration_ns > limit_ns)
        row_ranking_add(outliers->first, first->duration_ns - row.median_ns, name, &row);
    return 0;
}

char *call_shape_describe(const struct call_shape *shape)
{
    const uint64_t *grid = shape->grid;
    const uint32_t *group = shape->workgroup;
    if (grid[0] || group[0])
        return g_strdup_printf("grid %" PRIu64 "x%" PRIu64 "x%" PRIu64 ", workgroup %ux%ux%u",
                               grid[0], grid[1], grid[2], group[0], group[1], group[2]);
    return shape->size ? g_strdup_printf("%" PRIu64 " bytes", shape->size) : NULL;
}
