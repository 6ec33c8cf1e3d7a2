/* What a command declares about itself. Its option parser and its help are both made from that. */
#ifndef ROCM_LTTNG_CLI_COMMAND_H
#define ROCM_LTTNG_CLI_COMMAND_H

#include <glib.h>

#include "replay/render/result.h"

/* Scripts rely on these. After a signal, the process cleans up and then dies of that signal. */
enum exit_status {
    EXIT_COMPLETE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_PARTIAL = 3,
    EXIT_SLOWER = 4, /* Only from `diff --fail-above`. */
};

enum {
    OPTIONS_MAX = 64,
    OPERANDS_MAX = 2,
};

/* Among a command's operands, this one takes all the words that the others leave. */
#define INPUTS_OPERAND "INPUT..."

struct option_spec {
    const char *name;
    char letter;       /* Or 0. */
    const char *value; /* What its value is called; NULL for a switch. */
    const char *help;  /* May have several lines. */
};

/* Options that several commands have. */
struct option_group {
    const char *title;
    const struct option_spec *options;
    unsigned count;
};

struct arguments {
    const char *operands[OPERANDS_MAX];
    const char **inputs;              /* The words of INPUTS_OPERAND, then NULL. */
    const char *options[OPTIONS_MAX]; /* As in the command's table: NULL, the value, or "". */
    GArray *repeats[OPTIONS_MAX];     /* See arguments_all(). */
    unsigned first_shared;            /* Where the shared options start in those two. */
    char **rest;
    /* For a command with an `output`: its result, in the format that the user chose. */
    struct result *result;
    unsigned top; /* The value of --top or its default. 0 stands for all rows. */
    bool has_top; /* Whether the user gave it. */
};

/* What a command prints. All but the first give it --format and --json. */
enum command_output {
    PRINTS_NO_RESULT,
    PRINTS_RESULT,
    PRINTS_WORK_REPORT, /* The command writes files. --quiet mutes the text about them. */
};

/* A command has --top if `help` is not NULL. */
struct top_option {
    const char *help;
    unsigned for_people, for_scripts; /* The defaults in text, and in JSON and CSV. */
};

/* Every value that an option was given, then NULL. */
static inline const char *const *arguments_all(const struct arguments *arguments, unsigned option)
{
    return (const void *)arguments->repeats[option]->data;
}

static inline const char *const *arguments_shared(const struct arguments *arguments,
                                                  unsigned option)
{
    return arguments_all(arguments, arguments->first_shared + option);
}

struct driver;

struct command {
    const char *name;
    const char *summary;
    const char *operands[OPERANDS_MAX];
    bool first_is_optional; /* With --output, the first operand may be left out. */
    const char *rest; /* If not NULL, what the command line that ends the arguments is called. */
    const char *description;
    const struct option_spec *options;
    unsigned option_count;
    enum command_output output;
    struct top_option top;
    const struct option_group *shared; /* Or NULL. */
    const char *exit_statuses;         /* The lines that --help lists them in, or NULL. */
    const char *epilogue;
    /* On EXIT_FAILED and EXIT_USAGE, `error` is printed. On EXIT_FAILED, JSON gets it too. */
    enum exit_status (*run)(const struct arguments *arguments, struct error *error);
    /*
     * In place of `run`, this gives the command the input options and a driver that has them, not
     * yet opened. EXIT_COMPLETE becomes EXIT_PARTIAL if the driver could not read everything.
     */
    enum exit_status (*run_on_inputs)(const struct arguments *arguments, struct driver *driver,
                                      struct error *error);
};

/* `argv[0]` is the command's name. Every command also gets --quiet and --help. */
enum exit_status command_run(const struct command *command, int argc, char **argv,
                             struct error *error);

/* Prints an error and exits with EXIT_FAILED. It allocates nothing, and any thread may call it. */
_Noreturn void command_fail_out_of_memory(void);

/* The value of an option that counts something. NULL leaves `count` as it is. */
int option_parse_count(const char *option, const char *text, unsigned least, unsigned most,
                       unsigned *count, struct error *error);

#endif
