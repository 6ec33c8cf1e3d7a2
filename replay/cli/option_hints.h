/* Hints at what the user meant by an option that the command does not have. */
#ifndef ROCM_LTTNG_CLI_OPTION_HINTS_H
#define ROCM_LTTNG_CLI_OPTION_HINTS_H

#include "replay/base/error.h"

/* `typed` has no dashes. `names` are the command's options, and end at a NULL. */
void hint_about_option(const char *typed, const char *const *names, struct error *error);

#endif
