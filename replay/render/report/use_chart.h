/* The section on GPU use over time. */
#ifndef ROCM_LTTNG_RENDER_REPORT_USE_CHART_H
#define ROCM_LTTNG_RENDER_REPORT_USE_CHART_H

#include <stdio.h>

#include "replay/analysis/summary/summary.h"

/* Some GPUs that ran kernels, taken together. Starts zeroed. */
struct gpu_use {
    const struct summary_node *node; /* Of the last that was added. */
    unsigned gpus;
    double busy_ns, span_ns;
    double slices[ENGINE_SLICES];
};

/* Passes over a copy engine. */
void gpu_use_add(struct gpu_use *use, const struct engine *engine);

/* NaN if no time has passed. */
double gpu_use_percent(const struct gpu_use *use);

void use_chart_write(const struct summary_result *summary, FILE *out);

#endif
