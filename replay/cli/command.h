/* What a command declares: one table gives both its parser and its help. */
#ifndef ROCM_LTTNG_CLI_COMMAND_H
#define ROCM_LTTNG_CLI_COMMAND_H

#include <glib.h>

#include "replay/base/error.h"

/* Public. A signal ends the process by that signal, once all is cleaned up. */
enum exit_status {
    EXIT_COMPLETE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_PARTIAL = 3,
};

enum {
    OPTIONS_MAX = 32,
    OPERANDS_MAX = 2,
};

struct option_spec {
    const char *name;
    char letter;       /* Or 0. */
    const char *value; /* What its value is called; NULL for a switch. */
    const char *help;  /* May have several lines. */
};

struct arguments {
    const char *operands[OPERANDS_MAX];
    const char *options[OPTIONS_MAX]; /* As in the command's table: NULL, the value, or "". */
    GArray *repeats[OPTIONS_MAX];     /* See arguments_all(). */
    char **rest;
};

/* Every value that an option was given, then NULL. */
static inline const char *const *arguments_all(const struct arguments *arguments, unsigned option)
{
    return (const void *)arguments->repeats[option]->data;
}

struct command {
    const char *name;
    const char *summary;
    const char *operands[OPERANDS_MAX];
    const char *rest; /* If not NULL, what the command line that ends the arguments is called. */
    const char *description;
    const struct option_spec *options;
    unsigned option_count;
    const char *epilogue;
    /* On EXIT_FAILED and EXIT_USAGE, what is in `error` is printed. */
    enum exit_status (*run)(const struct arguments *arguments, struct error *error);
};

/* `argv[0]` is the command's name. */
enum exit_status command_run(const struct command *command, int argc, char **argv,
                             struct error *error);

#endif
