/* The charts of the report page. Each has a file of its own, and writes its own heading. */
#ifndef ROCM_LTTNG_RENDER_REPORT_CHARTS_H
#define ROCM_LTTNG_RENDER_REPORT_CHARTS_H

#include "replay/render/report/page.h"

/* What each GPU did over time. */
void use_chart_write(const struct report *report, FILE *out);

/* The others write nothing if the input has nothing for them. */

/* Power, temperature and clock rate over time. */
void sensor_chart_write(const struct report *report, FILE *out);

/* Who waited for whom. */
void wait_map_write(const struct report *report, FILE *out);

/* The time of each step, and timelines of the median step and the worst. */
int step_charts_write(const struct report *report, FILE *out, struct error *error);

#endif
