/* The commands, and what they have in common. */
#ifndef ROCM_LTTNG_COMMANDS_COMMANDS_H
#define ROCM_LTTNG_COMMANDS_COMMANDS_H

#include "replay/cli/command.h"
#include "replay/cli/document.h"
#include "replay/model/census.h"

extern const struct command replay_command;
extern const struct command info_command;
extern const struct command verify_command;
extern const struct command record_command;
extern const struct command channels_command;
extern const struct command prime_command;

#define JSON_OPTION                                  \
    {                                                \
        "json", 0, NULL, "Print the report as JSON." \
    }

#define TEMP_DIR_OPTION(default_place)                                                \
    {                                                                                 \
        "temp-dir", 0, "DIR",                                                         \
            "Where to sort what does not fit in memory.\nDefault: " default_place "." \
    }

/*
 * The folder that was chosen, if it can be written to. With none chosen: `preferred` if that can,
 * else $TMPDIR, else /var/tmp. NULL on failure.
 */
const char *choose_temp_dir(const char *chosen, const char *preferred, struct error *error);

/* The value of --shift. NULL gives 0. */
int parse_shift(const char *text, int64_t *shift_ns, struct error *error);

/* Rejected rows and remarks, for people and for scripts. */
void print_account(const struct census *census);
void document_account(json_object *document, const struct census *census);

/* Ends a command that has failed: with `json` it prints the error's document. */
enum exit_status report_failure(const char *json, const struct error *error);

#endif
