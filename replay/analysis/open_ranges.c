#include "replay/analysis/open_ranges.h"

static void drop(const struct open_ranges *ranges, const struct open_range *range)
{
    if (ranges->free_data)
        ranges->free_data(range->data);
}

void open_ranges_clear(struct open_ranges *ranges)
{
    open_ranges_prune(ranges, UINT64_MAX);
    g_clear_pointer(&ranges->items, g_free);
    ranges->capacity = 0;
}

void open_ranges_prune(struct open_ranges *ranges, uint64_t time_ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        if (ranges->items[i].end_ns > time_ns)
            ranges->items[kept++] = ranges->items[i];
        else
            drop(ranges, &ranges->items[i]);
    }
    ranges->count = kept;
}

void open_ranges_push(struct open_ranges *ranges, uint64_t start_ns, uint64_t end_ns, void *data)
{
    if (ranges->count == ranges->capacity) {
        /* Half of the array is left free, so that the pushes to come pay for the next pruning. */
        open_ranges_prune(ranges, start_ns);
        if (2 * ranges->count >= ranges->capacity) {
            ranges->capacity = MAX(4, 2 * ranges->capacity);
            ranges->items = g_renew(struct open_range, ranges->items, ranges->capacity);
        }
    }
    ranges->items[ranges->count++] = (struct open_range){start_ns, end_ns, data};
}

const struct open_range *open_ranges_innermost(struct open_ranges *ranges, uint64_t time_ns)
{
    while (ranges->count > 0 && ranges->items[ranges->count - 1].end_ns <= time_ns)
        drop(ranges, &ranges->items[--ranges->count]);
    return ranges->count > 0 ? &ranges->items[ranges->count - 1] : NULL;
}
