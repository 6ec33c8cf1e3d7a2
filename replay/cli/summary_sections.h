/* The tables of `summary`. Their names and their keys are public. */
#ifndef ROCM_LTTNG_CLI_SUMMARY_SECTIONS_H
#define ROCM_LTTNG_CLI_SUMMARY_SECTIONS_H

#include "replay/analysis/summary/summary.h"
#include "replay/cli/summary_sheet.h"

#define SECTIONS(X) \
    X(engines)      \
    X(activity)     \
    X(categories)   \
    X(profile)      \
    X(workgroups)   \
    X(memory)       \
    X(slow_calls)   \
    X(first_calls)  \
    X(lagging)

#define SECTION_ENUMERATOR(name) SECTION_##name,
enum section {
    SECTIONS(SECTION_ENUMERATOR) SECTION_COUNT
};

extern const char *const section_names[SECTION_COUNT];

void section_write(enum section section, struct sheet *sheet, const struct findings *findings);

#endif
