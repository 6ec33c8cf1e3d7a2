/* The report: one HTML page, with no script, that needs no other file. Its size has a bound. */
#ifndef ROCM_LTTNG_RENDER_REPORT_PAGE_H
#define ROCM_LTTNG_RENDER_REPORT_PAGE_H

#include "replay/analysis/summary/sections.h"
#include "replay/render/report/idle_section.h"

enum {
    /* The most slow calls of one name and shape that the page lists. */
    REPORT_SLOW_PER_GROUP = 2
};

/* Everything is borrowed. */
struct report_page {
    const char *title;
    const char *filters; /* As the user gave them; may be empty. */
    const struct read_stats *stats;
    const struct summary_result *summary;
    const struct idle_overview *idle;
};

int report_page_write(const struct report_page *page, FILE *out, struct error *error);

#endif
