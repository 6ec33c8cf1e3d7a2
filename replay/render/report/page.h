/* The report: one HTML page, with no script, that needs no other file. Its size has a bound. */
#ifndef ROCM_LTTNG_RENDER_REPORT_PAGE_H
#define ROCM_LTTNG_RENDER_REPORT_PAGE_H

#include "replay/render/report/idleness.h"
#include "replay/render/report/tables.h"

/* All borrowed. */
struct report_page {
    const char *title;
    const char *host;    /* Of the only node; may be empty. */
    const char *filters; /* As the user gave them; may be empty. */
    const struct read_stats *stats;
    const struct findings *findings;
    const struct idleness *idleness;
};

void report_page_write(const struct report_page *page, FILE *out);

#endif
