/* Tells what became of the inputs: what was filtered, rejected, damaged or given twice. */
#ifndef ROCM_LTTNG_COMMANDS_ACCOUNT_H
#define ROCM_LTTNG_COMMANDS_ACCOUNT_H

#include "replay/commands/reading.h"

/* For a report on work done: all of it, on standard output, and the warnings. */
void account_print(const struct reading *reading);

/* For a command whose output is a result: only the warnings and losses, on standard error. */
void account_warn(const struct reading *reading);

/* A new document with `status`, the inputs and the account. Warnings go to standard error too. */
json_object *account_document(const struct reading *reading);

#endif
