/*
 * What each process did over time, for the report's timelines of single steps. Which steps those
 * are is known only at the end, so everything goes into an external sort, and a step is read from
 * there.
 */
#ifndef ROCM_LTTNG_ANALYSIS_CHARTS_ACTIVITY_LOG_H
#define ROCM_LTTNG_ANALYSIS_CHARTS_ACTIVITY_LOG_H

#include "replay/analysis/ranks/ranks.h"
#include "replay/analysis/steps/steps.h"

enum logged_type {
    LOGGED_RANGE,
    LOGGED_WORK,  /* Its `value` is an `enum work_kind`. */
    LOGGED_WAIT,  /* The exposed part of a wait for another rank. */
    LOGGED_STATE, /* Its `value` is an `enum sched_state`. */
};

struct logged_interval {
    enum logged_type type;
    uint64_t begin_ns, end_ns;
    int64_t tid;
    int32_t agent;
    unsigned value;
    const char *text; /* The name of a range, or the words for a state. */
};

typedef void logged_function(void *context, const struct logged_interval *interval);

struct activity_log;

/* It listens to `idle` and `ranks`, whose analyses must come before this one. */
struct activity_log *activity_log_create(const struct read_settings *settings, struct idle *idle,
                                         struct ranks *ranks);
void activity_log_destroy(struct activity_log *log);
struct analysis activity_log_analysis(struct activity_log *log);

/*
 * Gives `function` the intervals of one type that meet `window` in the series' process, in the
 * order of their starts.
 */
int activity_log_read(struct activity_log *log, const struct step_series *series,
                      enum logged_type type, struct window window, logged_function *function,
                      void *context, struct error *error);

#endif
