/*
 * The ranges that are open on one thread, in the order that they started. Ranges may cross, so
 * "innermost" means the open range that started last. A range is open until just before its end.
 *
 * Nobody removes a range: it is dropped some time after it has ended. Each operation takes
 * constant time on average, and memory follows the number of ranges that are open at once. The
 * times given to one structure must never decrease.
 */
#ifndef ROCM_LTTNG_ANALYSIS_OPEN_RANGES_H
#define ROCM_LTTNG_ANALYSIS_OPEN_RANGES_H

#include <glib.h>
#include <stdint.h>

struct open_range {
    uint64_t start_ns, end_ns;
    void *data; /* The caller's. */
};

/* Start with a zeroed one, and set `free_data` if the structure is to own each range's data. */
struct open_ranges {
    struct open_range *items; /* Owned. Some may have ended, until open_ranges_prune(). */
    size_t count, capacity;
    GDestroyNotify free_data;
};

/* Drops all the ranges and frees the memory. The structure can be used again. */
void open_ranges_clear(struct open_ranges *ranges);

void open_ranges_push(struct open_ranges *ranges, uint64_t start_ns, uint64_t end_ns, void *data);

/* Returns NULL if no range is open at that time. The result is valid until the next call. */
const struct open_range *open_ranges_innermost(struct open_ranges *ranges, uint64_t time_ns);

/*
 * Leaves in `items` exactly the ranges that are open at that time, the outermost first. This
 * visits them all, so calling it for each event is quadratic when many ranges are open.
 */
void open_ranges_prune(struct open_ranges *ranges, uint64_t time_ns);

#endif
