/* The option --output, for the commands that write one file or one folder. */
#ifndef ROCM_LTTNG_CLI_OUTPUT_OPTION_H
#define ROCM_LTTNG_CLI_OUTPUT_OPTION_H

#include "replay/cli/command.h"

#define OUTPUT_FILE_OPTION                                                    \
    {                                                                         \
        "output", 'o', "FILE", "The file to write, or - for standard output." \
    }
#define FORCE_FILE_OPTION                                    \
    {                                                        \
        "force", 'f', NULL, "Replace the file if it exists." \
    }

bool path_is_stdout(const char *path);

/* Describes the file that a command writes, for messages. */
struct one_file {
    const char *command;
    const char *content; /* What the file holds, in words. */
    const char *suffix;
};

/* Checks --output, whose value may be NULL. A failure is wrong usage. */
int one_file_check(const struct one_file *kind, const char *path, enum output_format format,
                   const char *const *inputs, struct error *error);

/* Gives "run-trace" for the input run.db and the suffix "-trace". Free it with g_free(). */
char *default_output_folder(const char *const *inputs, const char *suffix);

#endif
