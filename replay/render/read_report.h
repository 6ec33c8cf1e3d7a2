/* Reports what became of the inputs: what was filtered, rejected, damaged or given twice. */
#ifndef ROCM_LTTNG_RENDER_READ_REPORT_H
#define ROCM_LTTNG_RENDER_READ_REPORT_H

#include "replay/analysis/driver.h"
#include "replay/render/result.h"

/*
 * Opens a JSON document with `status`, the inputs, and the rows that were left out. A `status` of
 * NULL stands for "complete" or "partial". In the other formats it does nothing.
 */
void read_report_begin(struct result *result, const struct driver *driver, const char *status);

/*
 * Follows the result. With `is_full`, text gets the whole report on standard output. Otherwise text
 * and CSV get only the warnings and the rejected rows, on standard error.
 */
void read_report_end(struct result *result, const struct driver *driver, bool is_full);

#endif
