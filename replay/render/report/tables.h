/* The sections that are tables of a summary's findings. */
#ifndef ROCM_LTTNG_RENDER_REPORT_TABLES_H
#define ROCM_LTTNG_RENDER_REPORT_TABLES_H

#include <stdio.h>

#include "replay/analysis/summary/summary.h"

enum {
    /* What the summary's settings should be. */
    REPORT_TOP = 10,
    REPORT_ALIKE = 2,
};

void tables_write_profiles(const struct findings *findings, FILE *out);
void tables_write_anomalies(const struct findings *findings, FILE *out);

#endif
