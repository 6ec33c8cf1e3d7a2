/*
 * Decides how one node's timestamps become a trace's: the shift that is added to the raw values,
 * and the anchor that gives them a date. The steps are:
 *
 *     clock_plans_refer()    only with reference traces
 *     clock_plan_prepare()   before the node is loaded
 *     clock_plan_finish()    after it is loaded
 */
#ifndef ROCM_LTTNG_CLOCK_PLAN_H
#define ROCM_LTTNG_CLOCK_PLAN_H

#include "replay/clock/anchor.h"
#include "replay/clock/clock_line.h"
#include "replay/clock/per_node.h"
#include "replay/clock/shift.h"
#include "replay/ctf/reference.h"
#include "replay/input/reader.h"

/* Starts zeroed, and then has no reference. */
struct clock_plan {
    struct reference reference; /* Its path is NULL if there is none. */
    struct anchor anchor;
    struct shift shift;
    /* With --sync, this maps the shifted times onto the common clock, and the anchor is settled. */
    bool is_synced;
    struct clock_line sync;
};

/* Chooses each node's reference among the traces at `paths`, which may be an empty list. */
int clock_plans_refer(struct clock_plan *plans, const GPtrArray *nodes, const char *const *paths,
                      bool allows_mismatch, struct error *error);

/*
 * Some inputs have rows on two clocks, and a shift that we infer must move only one clock's rows.
 * For such a node this decides the shift, and tells the reader. For others it does nothing.
 */
int clock_plan_prepare(struct clock_plan *plan, const struct clock_options *options,
                       struct reader *reader, const struct read_settings *settings,
                       struct error *error);

/* Decides the shift, unless the plan has one already, and the anchor. */
int clock_plan_finish(struct clock_plan *plan, const struct clock_options *options,
                      const struct reader *reader, struct error *error);

/* The same for a node that is not loaded, whose rows lie in `extent`. */
int clock_plan_finish_unloaded(struct clock_plan *plan, const struct clock_options *options,
                               const struct node *node, struct window extent, struct error *error);

/* Makes a node follow `common`, the finished plan of the node that `line` maps its times to. */
void clock_plan_follow(struct clock_plan *plan, const struct node *node, struct clock_line line,
                       const struct clock_plan *common);

/* Fails if a finished plan gives the reader's last event a date that no trace can hold. */
int clock_plan_check_dates(const struct clock_plan *plan, const struct reader *reader,
                           struct error *error);

/* For a caller that sets the shift itself: call the first before the load, and the second after. */
void clock_plan_configure_reader(const struct clock_plan *plan, struct reader *reader);
int clock_plan_check_shift(const struct clock_plan *plan, const struct reader *reader,
                           struct error *error);

/* The time that a trace gives to one of the input's. */
static inline uint64_t clock_plan_time(const struct clock_plan *plan, uint64_t time_ns)
{
    return clock_line_map(&plan->sync, time_ns + (uint64_t)plan->shift.ns);
}

static inline struct window clock_plan_shifted(const struct clock_plan *plan, struct window window)
{
    return (struct window){clock_plan_time(plan, window.first_ns),
                           clock_plan_time(plan, window.last_ns)};
}

/* A copy of an event with the trace's time. A drift changes the duration of an interval too. */
static inline struct event clock_plan_event(const struct clock_plan *plan,
                                            const struct event *event)
{
    struct event copy = *event;
    copy.time = clock_plan_time(plan, event->time);
    if (event_is_start(event->type))
        copy.duration = clock_plan_time(plan, event_last_ns(event)) - copy.time;
    return copy;
}

#endif
