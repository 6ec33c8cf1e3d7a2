/* The part of the report page that shows idle time. */
#ifndef ROCM_LTTNG_RENDER_REPORT_IDLE_SECTION_H
#define ROCM_LTTNG_RENDER_REPORT_IDLE_SECTION_H

#include <stdio.h>

#include "replay/analysis/idle/overview.h"

/* One sentence on the greatest cause. */
void idle_section_write_verdict(const struct idle_overview *overview, FILE *out);

void idle_section_write(const struct idle_overview *overview, bool names_nodes, FILE *out);

#endif
