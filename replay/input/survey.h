/* Questions about runs that need a pass over their rows, but store none. */
#ifndef ROCM_LTTNG_INPUT_SURVEY_H
#define ROCM_LTTNG_INPUT_SURVEY_H

#include "replay/input/run.h"

/* A hash of a run's events, whatever their order, its GUID and the file that holds it. */
int survey_digest(struct run *run, const struct read_settings *settings, uint64_t *digest,
                  struct error *error);

/* From the first sound row's start to the last end. Both are 0 if there is none. */
int survey_extent(const GPtrArray *runs, const struct read_settings *settings,
                  int64_t boottime_lead_ns, struct window *extent, struct error *error);

/* Turns the filter's `begin` and `end` into times. A marker that the runs lack is an error. */
int survey_window(const GPtrArray *runs, const struct read_settings *settings,
                  int64_t boottime_lead_ns, struct window *window, struct error *error);

#endif
