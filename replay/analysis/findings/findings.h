/*
 * The few things that cost a run most, each with its evidence and what to try. They are drawn from
 * the results of other analyses. docs/summary.md has the rules.
 */
#ifndef ROCM_LTTNG_ANALYSIS_FINDINGS_FINDINGS_H
#define ROCM_LTTNG_ANALYSIS_FINDINGS_FINDINGS_H

#include "replay/analysis/gpu_time.h"
#include "replay/analysis/ranks/ranks.h"
#include "replay/analysis/steps/steps.h"

/* All are borrowed. Their analyses must come before this one in the driver's list. */
struct finding_sources {
    const struct driver *driver;
    const struct gpu_time *gpu_time;
    struct idle *idle;
    const struct steps *steps;
    const struct ranks *ranks;
};

/* `claim` and `evidence` are owned. */
struct finding {
    const char *kind; /* Static. It appears in JSON, so it is public. */
    uint64_t cost_ns; /* For each GPU, on average. */
    double percent;
    char *claim, *evidence;
    const char *advice;     /* Static. */
    const char *subcommand; /* Static: what to run next, such as "idle". */
};

struct findings;

struct findings *findings_create(const struct finding_sources *sources);
void findings_destroy(struct findings *findings);
struct analysis findings_analysis(struct findings *findings);

/* False if the filters drop some of a GPU's work, so that none were looked for. */
bool findings_are_complete(const struct findings *findings);

/* Of `struct finding`, the costliest first. */
const GArray *findings_list(const struct findings *findings);

/*
 * Says how the GPUs spent their time, and what that leaves out, with one sentence on each line.
 * Free the result with g_free().
 */
char *findings_headline(const struct findings *findings);

/* Writes the section `findings`. */
void findings_write(struct result *result, const struct findings *findings);

#endif
