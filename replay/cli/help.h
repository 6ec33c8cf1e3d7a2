/* Makes a command's --help from what the command declares. */
#ifndef ROCM_LTTNG_CLI_HELP_H
#define ROCM_LTTNG_CLI_HELP_H

#include "replay/cli/command.h"

/* Returns the command's line of usage, to free with g_free(). */
char *help_synopsis(const struct command *command);

/* `options` are the command's own and the common ones. `shared` may be NULL. */
void help_print(const struct command *command, const struct option_spec *options, unsigned count,
                const struct option_group *shared);

#endif
