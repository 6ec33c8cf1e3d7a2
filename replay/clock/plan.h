/* How one node's events get their place in time: the shift of their raw values, and their date. */
#ifndef ROCM_LTTNG_CLOCK_PLAN_H
#define ROCM_LTTNG_CLOCK_PLAN_H

#include "replay/clock/anchor.h"
#include "replay/clock/shift.h"
#include "replay/ctf/reference.h"
#include "replay/input/reader.h"

/* What the user has asked for. Starts zeroed. */
struct clock_wish {
    bool allows_mismatch, has_shift, has_start_time;
    int64_t shift_ns, start_unix_ns;
    int64_t offset_ns; /* Added to the date. */
};

/* Starts zeroed, and then has no reference. */
struct clock_plan {
    struct reference reference; /* Its path is NULL if there is none. */
    struct anchor anchor;
    struct shift shift;
};

/* Gives each node's plan its own among the traces at `paths`, which may be none. Needs no load. */
int clock_plans_refer(struct clock_plan *plans, const GPtrArray *nodes, const char *const *paths,
                      bool allows_mismatch, struct error *error);

/* Decides the shift and the anchor for a loaded reader, which it may load again. */
int clock_plan_settle(struct clock_plan *plan, const struct clock_wish *wish, struct reader *reader,
                      struct error *error);

/* After that: fails if a trace could not hold the date of the reader's last event. */
int clock_plan_check_dates(const struct clock_plan *plan, const struct reader *reader,
                           struct error *error);

/* Only readies a loaded reader for the plan's shift, which is set. It may load it again. */
int clock_plan_apply_shift(const struct clock_plan *plan, struct reader *reader,
                           struct error *error);

static inline struct window clock_plan_shifted(const struct clock_plan *plan, struct window window)
{
    uint64_t shift_ns = (uint64_t)plan->shift.ns;
    return (struct window){window.first_ns + shift_ns, window.last_ns + shift_ns};
}

#endif
