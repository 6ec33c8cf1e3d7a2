/* The commands, and what they have in common. */
#ifndef ROCM_LTTNG_COMMANDS_COMMANDS_H
#define ROCM_LTTNG_COMMANDS_COMMANDS_H

#include "replay/commands/account.h"

extern const struct command replay_command;
extern const struct command record_command;
extern const struct command idle_command;
extern const struct command summary_command;
extern const struct command report_command;
extern const struct command query_command;
extern const struct command export_command;
extern const struct command info_command;
extern const struct command verify_command;
extern const struct command channels_command;
extern const struct command prime_command;

#define JSON_OPTION                                  \
    {                                                \
        "json", 0, NULL, "Print the report as JSON." \
    }

/* Ends a command that has failed: with `is_json` it prints the error's document. */
static inline enum exit_status report_failure(bool is_json, const struct error *error)
{
    if (is_json)
        document_print_error(error);
    return EXIT_FAILED;
}

#endif
