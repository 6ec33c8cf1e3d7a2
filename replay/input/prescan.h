/* Questions about runs that need a pass over their rows, but store none. */
#ifndef ROCM_LTTNG_INPUT_PRESCAN_H
#define ROCM_LTTNG_INPUT_PRESCAN_H

#include "replay/input/run.h"

/* A hash of a run's events, whatever their order, its GUID and the file that holds it. */
int prescan_digest(struct run *run, const struct read_settings *settings, uint64_t *digest,
                   struct error *error);

/* What all the forms of one run agree on. */
struct run_outline {
    struct first_interval {
        uint64_t start_ns, duration_ns; /* Both are 0 if the channel has no interval. */
        int64_t tid;
    } first[CHANNEL_COUNT];
    uint64_t intervals;
    bool is_partial;
};

/* Leaves the outline as it is on failure. */
int prescan_outline(struct run *run, const struct read_settings *settings,
                    struct run_outline *outline, struct error *error);

/* From the first sound row's start to the last end. Both are 0 if there is none. */
int prescan_extent(const GPtrArray *runs, const struct read_settings *settings,
                   int64_t boottime_lead_ns, struct window *extent, struct error *error);

/* Turns the filter's `begin` and `end` into times. A marker that the runs lack is an error. */
int prescan_window(const GPtrArray *runs, const struct read_settings *settings,
                   int64_t boottime_lead_ns, struct window *window, struct error *error);

#endif
