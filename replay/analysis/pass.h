/* For the driver: one pass of several analyses over the events of a loaded node. */
#ifndef ROCM_LTTNG_ANALYSIS_PASS_H
#define ROCM_LTTNG_ANALYSIS_PASS_H

#include "replay/analysis/analysis.h"
#include "replay/analysis/data_checks.h"

/* An analysis, and where the driver has got to with it. */
struct consumer {
    const struct analysis *analysis;
    struct node_view view;
    bool wants_nodes; /* It takes part in this round over the nodes. */
    bool wants_pass;  /* It takes part in the next pass over this node's events. */
    unsigned rounds;  /* That it has finished. */
};

/* All of it is borrowed. */
struct pass_plan {
    struct consumer *consumers, *end;
    const struct read_settings *settings;
    struct node_view view; /* Of all that the reader has loaded. */
    bool needs_ends;
    /*
     * When some consumers want the user's filter and others do not, the reader loads everything and
     * the filter is applied to the sorted events.
     */
    bool filters_late;
};

/* Makes `stats` what the reader would have counted if it had applied the user's filter. */
int pass_count_kept(const struct pass_plan *plan, struct read_stats *stats, struct error *error);

/*
 * Takes each consumer that wants it from begin_node() to end_node(). `checks` may be NULL. Returns
 * ANALYSIS_AGAIN if a consumer has asked for another pass.
 */
int pass_run(const struct pass_plan *plan, struct data_checks *checks, struct error *error);

#endif
