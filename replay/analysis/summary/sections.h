/* Writes a summary's tables to a result, in any format. Their names and their keys are public. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_SECTIONS_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_SECTIONS_H

#include "replay/analysis/summary/summary.h"
#include "replay/render/result.h"

#define SUMMARY_SECTIONS(X) \
    X(engines)              \
    X(activity)             \
    X(categories)           \
    X(profile)              \
    X(workgroups)           \
    X(memory)               \
    X(slow_calls)           \
    X(first_calls)          \
    X(lagging)

enum {
    /* The most rows in a table of the report page. */
    REPORT_TOP = 10
};

#define SECTION_ENUMERATOR(name) SECTION_##name,
enum summary_section {
    SUMMARY_SECTIONS(SECTION_ENUMERATOR) SECTION_COUNT
};

extern const char *const summary_section_names[SECTION_COUNT];

/* Everything is borrowed. */
struct summary_writer {
    struct result *result;
    const struct summary_result *summary;
    struct error *error;
    bool shows_full_names;

    /*
     * A web page has its own headings, and shows only some columns of a table. `html_keys` names
     * them in their order, as in "name total_ns". `html_id` replaces the section's name.
     */
    const char *html_id, *html_keys;
    const struct profile *profile; /* If not NULL, the section `profile` has only this one. */
};

int summary_write_section(const struct summary_writer *writer, enum summary_section section);

#endif
