/*
 * The analyses behind `summary` and `report`. It makes those that the chosen sections need, so that
 * they share one read of the inputs, and writes any section from them.
 */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_SUITE_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_SUITE_H

#include "replay/analysis/findings/findings.h"
#include "replay/analysis/ranges/ranges.h"
#include "replay/analysis/summary/summary.h"

/* The names are public. JSON has the sections in this order. */
#define SUMMARY_SECTIONS(X) \
    X(findings)             \
    X(gpu_time)             \
    X(steps)                \
    X(ranges)               \
    X(engines)              \
    X(activity)             \
    X(categories)           \
    X(profile)              \
    X(workgroups)           \
    X(memory)               \
    X(slow_calls)           \
    X(first_calls)          \
    X(lagging)

#define SECTION_ENUMERATOR(name) SECTION_##name,
enum summary_section {
    SUMMARY_SECTIONS(SECTION_ENUMERATOR) SECTION_COUNT
};

#define SECTION_BIT(name) (1U << SECTION_##name)
#define DEFAULT_SECTIONS (((1U << SECTION_COUNT) - 1) & ~SECTION_BIT(workgroups))

extern const char *const summary_section_names[SECTION_COUNT];

enum {
    /* There is room for the report page to add its own. */
    SUITE_ANALYSES_MAX = 12
};

struct suite_settings {
    unsigned sections;               /* A bit for each. */
    struct summary_settings summary; /* The suite fills in `input` and what is wanted. */
    unsigned top_ranges, top_gaps;
    bool is_for_people, by_shapes, keeps_slices;
};

/* It starts zeroed. An analysis that no section needs stays NULL. All are owned. */
struct summary_suite {
    const struct driver *driver; /* Borrowed. */
    struct summary *summary;
    struct gpu_time *gpu_time;
    struct idle *idle;
    struct idle *unfiltered_idle; /* With a filter, `ranks` still needs every peer explained. */
    struct ranges *ranges;
    struct steps *steps;
    struct ranks *ranks;
    struct findings *findings;
    struct analysis analyses[SUITE_ANALYSES_MAX]; /* For the driver. */
    unsigned count;
};

/* The driver must be open. */
void summary_suite_init(struct summary_suite *suite, const struct driver *driver,
                        const struct suite_settings *settings);
void summary_suite_clear(struct summary_suite *suite);

#define SCOPED_SUITE(name) \
    struct summary_suite name __attribute__((cleanup(summary_suite_clear))) = {0}

static inline void summary_suite_add(struct summary_suite *suite, struct analysis analysis)
{
    g_assert(suite->count < SUITE_ANALYSES_MAX);
    suite->analyses[suite->count++] = analysis;
}

#endif
