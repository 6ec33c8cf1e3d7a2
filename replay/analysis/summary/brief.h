/* The default text of `summary`: about two screens for any job. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_BRIEF_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_BRIEF_H

#include "replay/analysis/summary/sections.h"

enum {
    /* The rows that its tables have, unless the user asks for another number. */
    BRIEF_GPUS = 8,
    BRIEF_RANGES = 12,
    BRIEF_ROWS = 5,
};

/* The suite must have the default sections, with `merges_calls`. */
int summary_write_brief(const struct summary_writer *writer);

#endif
