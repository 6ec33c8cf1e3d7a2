/* Tells what became of the inputs: what was filtered, rejected, damaged or given twice. */
#ifndef ROCM_LTTNG_RENDER_READ_REPORT_H
#define ROCM_LTTNG_RENDER_READ_REPORT_H

#include "replay/cli/input_options.h"

/* For a report on work done: all of it, on standard output, and the warnings. */
void read_report_print(const struct reading *reading);

/* For a command whose output is a result: only the warnings and losses, on standard error. */
void read_report_warn(const struct reading *reading);

/* A new document with `status`, the inputs and the account. Warnings go to standard error too. */
json_object *read_report_document(const struct reading *reading);

#endif
