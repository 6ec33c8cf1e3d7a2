/* The page of `report`. Its size has a bound, whatever the input. */
#ifndef ROCM_LTTNG_RENDER_REPORT_PAGE_H
#define ROCM_LTTNG_RENDER_REPORT_PAGE_H

#include "replay/analysis/charts/activity_log.h"
#include "replay/analysis/charts/sensors.h"
#include "replay/analysis/charts/wait_totals.h"
#include "replay/analysis/idle/overview.h"
#include "replay/analysis/summary/suite.h"

/* All that the page shows. It starts zeroed, owns its members, and must not be moved. */
struct report {
    struct summary_suite suite; /* Give its analyses to the driver. */
    struct wait_totals waits;
    struct sensors sensors;
    struct activity_log *log;
    struct idle_overview idle;
};

/* The driver must be open. */
void report_init(struct report *report, const struct driver *driver);
void report_clear(struct report *report);

/* Call it once the driver has run. `filters` are as the user typed them, and may be empty. */
int report_write_page(struct report *report, const char *title, const char *filters, FILE *out,
                      struct error *error);

#endif
