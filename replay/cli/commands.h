/* The commands, and what they have in common. */
#ifndef ROCM_LTTNG_CLI_COMMANDS_H
#define ROCM_LTTNG_CLI_COMMANDS_H

#include "replay/cli/driver_steps.h"
#include "replay/cli/input_options.h"
#include "replay/cli/path_hints.h"
#include "replay/cli/system_options.h"
#include "replay/render/read_report.h"

extern const struct command replay_command;
extern const struct command record_command;
extern const struct command view_command;
extern const struct command idle_command;
extern const struct command ranks_command;
extern const struct command summary_command;
extern const struct command diff_command;
extern const struct command report_command;
extern const struct command query_command;
extern const struct command export_command;
extern const struct command info_command;
extern const struct command verify_command;
extern const struct command channels_command;
extern const struct command prime_command;

/* The usual `exit_statuses`. The argument says what a failure means for the command. */
#define EXIT_STATUS_HELP(failed)                         \
    "  0  complete\n  1  " failed "\n  2  wrong usage\n" \
    "  3  partial: some rows were rejected, or some files are damaged\n"

#endif
