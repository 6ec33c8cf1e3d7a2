/* The filters and the other options that every command with inputs has. */
#ifndef ROCM_LTTNG_CLI_INPUT_OPTIONS_H
#define ROCM_LTTNG_CLI_INPUT_OPTIONS_H

#include "replay/analysis/driver.h"
#include "replay/cli/command.h"

/* For a command's `shared`. */
extern const struct option_group input_options;

/* Initialises a zeroed driver from those options and the operands. A failure is wrong usage. */
int input_options_parse(struct driver *driver, const struct arguments *arguments,
                        struct error *error);

#endif
