/*
 * What one GPU was doing at each nanosecond, from its first work to the end of its last. Work can
 * overlap, and each nanosecond goes to the first kind in `enum work_kind` that runs then. Within a
 * kind it goes to the work that started first. Add the work in the order of its start:
 *
 *     while (occupancy_next(&gpu, work->time, &span))
 *         ...;
 *     occupancy_add(&gpu, WORK_compute, work->time, event_last_ns(work), label);
 *
 * A caller that needs only the totals leaves out the loop, and ends with occupancy_advance().
 */
#ifndef ROCM_LTTNG_ANALYSIS_OCCUPANCY_H
#define ROCM_LTTNG_ANALYSIS_OCCUPANCY_H

#include <stddef.h>

#include "replay/model/window.h"

enum work_kind {
    WORK_compute,
    WORK_communication,
    WORK_copy,
    WORK_nothing,
    WORK_KIND_COUNT,
};

/* A time, never empty, that goes to one piece of work or to nothing. */
struct occupancy_span {
    enum work_kind kind;
    uint64_t begin_ns, end_ns;
    uint64_t label; /* What the caller gave with the work, such as the number of its name. */
};

/* The work of one kind that runs beyond the present. Each item ends after the one before it. */
struct work_queue {
    struct queued_work *items; /* Owned. */
    size_t first, end, capacity;
    uint64_t until_ns; /* The end of the last item, even if that has left the queue. */
};

/* It starts zeroed. */
struct occupancy {
    uint64_t operations; /* How many times occupancy_add() was called. */
    struct window work;  /* From the first start to the latest end. */
    uint64_t at_ns;      /* The present: the time before it has been accounted for. */
    uint64_t total_ns[WORK_KIND_COUNT]; /* They add up to at_ns - work.first_ns. */
    struct work_queue queues[WORK_nothing];
};

void occupancy_clear(struct occupancy *gpu);

/*
 * Gives the next span that lies before `until_ns`, cut to that time, or returns false if there is
 * none. No work that is added later may start before `until_ns`. To get the last spans, pass
 * `gpu->work.last_ns`.
 */
bool occupancy_next(struct occupancy *gpu, uint64_t until_ns, struct occupancy_span *span);

/* Passes over all spans before `until_ns`, so that the totals hold up to that time. */
void occupancy_advance(struct occupancy *gpu, uint64_t until_ns);

/* Advances to the start of the work. Returns the time that no earlier work of its kind covers. */
uint64_t occupancy_add(struct occupancy *gpu, enum work_kind kind, uint64_t start_ns,
                       uint64_t end_ns, uint64_t label);

#endif
