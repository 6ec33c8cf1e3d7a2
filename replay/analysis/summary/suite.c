#include "replay/analysis/summary/suite.h"

#define SECTION_NAME(name) #name,

const char *const summary_section_names[SECTION_COUNT] = {SUMMARY_SECTIONS(SECTION_NAME)};

void summary_suite_init(struct summary_suite *suite, const struct driver *driver,
                        const struct suite_settings *settings)
{
    const struct read_settings *input = &driver->settings;
    unsigned wanted = settings->sections;
    if (wanted & SECTION_BIT(findings))
        wanted |= SECTION_BIT(gpu_time) | SECTION_BIT(steps) | SECTION_BIT(lagging);
    suite->driver = driver;

    /* Each analysis comes after those whose results it uses. */
    unsigned uses_causes = SECTION_BIT(ranges) | SECTION_BIT(steps) | SECTION_BIT(lagging);
    /* Only the idle analysis can warn that GPU records were lost, which makes busy time too low. */
    unsigned shows_busy_time = SECTION_BIT(gpu_time) | SECTION_BIT(engines) | SECTION_BIT(activity);
    if (wanted & (uses_causes | shows_busy_time))
        suite->idle = idle_create(input, MAX(settings->top_gaps, 1));
    if (wanted & SECTION_BIT(ranges)) {
        suite->ranges =
            ranges_create(&(struct range_settings){input, settings->top_ranges,
                                                   settings->is_for_people, settings->by_shapes},
                          suite->idle);
        summary_suite_add(suite, ranges_analysis(suite->ranges));
    }
    if (suite->idle)
        summary_suite_add(suite, idle_analysis(suite->idle));
    if (wanted & SECTION_BIT(gpu_time)) {
        suite->gpu_time = gpu_time_create(settings->keeps_slices);
        summary_suite_add(suite, gpu_time_analysis(suite->gpu_time));
    }
    if (wanted & SECTION_BIT(steps)) {
        suite->steps = steps_create(
            &(struct step_settings){input, driver->filter.step_name, .needs_parts = true});
        idle_listen(suite->idle, steps_on_idle, suite->steps);
        summary_suite_add(suite, steps_analysis(suite->steps));
    }
    if (wanted & SECTION_BIT(lagging)) {
        if (driver->filter.drops_rows) {
            suite->unfiltered_idle = idle_create(input, 1);
            summary_suite_add(suite, ranks_idle_analysis(suite->unfiltered_idle));
        }
        suite->ranks = ranks_create(
            driver, driver->filter.drops_rows ? suite->unfiltered_idle : suite->idle, 1);
        summary_suite_add(suite, ranks_analysis(suite->ranks));
    }
    if (wanted & SECTION_BIT(findings)) {
        suite->findings = findings_create(&(struct finding_sources){
            driver, suite->gpu_time, suite->idle, suite->steps, suite->ranks});
        summary_suite_add(suite, findings_analysis(suite->findings));
    }

    struct summary_settings summary = settings->summary;
    summary.input = input;
    summary.ranks = suite->ranks;
    summary.wants_workgroups = wanted & SECTION_BIT(workgroups);
    summary.wants_outliers = wanted & (SECTION_BIT(slow_calls) | SECTION_BIT(first_calls));
    suite->summary = summary_create(&summary);
    summary_suite_add(suite, summary_analysis(suite->summary));
}

void summary_suite_clear(struct summary_suite *suite)
{
    summary_destroy(suite->summary);
    findings_destroy(suite->findings);
    ranks_destroy(suite->ranks);
    steps_destroy(suite->steps);
    gpu_time_destroy(suite->gpu_time);
    ranges_destroy(suite->ranges);
    idle_destroy(suite->unfiltered_idle);
    idle_destroy(suite->idle);
}
