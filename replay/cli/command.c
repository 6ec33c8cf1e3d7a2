#include "replay/cli/command.h"

#include <getopt.h>
#include <stdio.h>

enum {
    HELP_COLUMN = 27,
    FIRST_OPTION_CODE = 256,
};

static const struct option_spec help_option = {"help", 'h', NULL, "Show this help."};

/* Every command has --help, after its own options. */
static const struct option_spec *option_at(const struct command *command, unsigned index)
{
    return index < command->option_count ? &command->options[index] : &help_option;
}

static void print_help(const struct command *command)
{
    printf("Usage: rocm-lttng %s [OPTION]...", command->name);
    for (unsigned i = 0; i < OPERANDS_MAX && command->operands[i]; i++)
        printf(" %s", command->operands[i]);
    if (command->rest)
        printf(" -- %s [ARGUMENT]...", command->rest);
    printf("\n\n%s\n\nOptions:\n", command->description);
    for (unsigned i = 0; i <= command->option_count; i++) {
        const struct option_spec *option = option_at(command, i);
        int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        column += printf("--%s %s", option->name, option->value ? option->value : "");
        g_auto(GStrv) lines = g_strsplit(option->help, "\n", -1);
        for (char **line = lines; *line; line++, column = 0)
            printf("%*s%s\n", HELP_COLUMN - column, "", *line);
    }
    printf("\n%s\n", command->epilogue);
}

static int parse_options(const struct command *command, int argc, char **argv,
                         struct arguments *arguments, struct error *error)
{
    g_assert(command->option_count < OPTIONS_MAX);
    struct option table[OPTIONS_MAX + 1] = {{0}};
    g_autoptr(GString) letters = g_string_new(command->rest ? "+:" : ":");
    for (unsigned i = 0; i <= command->option_count; i++) {
        const struct option_spec *option = option_at(command, i);
        table[i] =
            (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                            option->letter ? option->letter : FIRST_OPTION_CODE + (int)i};
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
    }

    for (int code; (code = getopt_long(argc, argv, letters->str, table, NULL)) != -1;) {
        unsigned i = 0;
        while (table[i].name && table[i].val != (code == ':' || code == '?' ? optopt : code))
            i++;
        if (!table[i].name && optopt)
            return fail(error, "%s has no option -%c", command->name, optopt);
        if (!table[i].name)
            return fail(error, "%s has no option %s", command->name, argv[optind - 1]);
        if (code == '?')
            return fail(error, "--%s takes no value", table[i].name);
        if (code == ':' || (optarg && !*optarg))
            return fail(error, "--%s needs a value", table[i].name);
        arguments->options[i] = optarg ? optarg : "";
        g_array_append_val(arguments->repeats[i], arguments->options[i]);
    }
    return 0;
}

static int parse_operands(const struct command *command, char **words, struct arguments *arguments,
                          struct error *error)
{
    for (unsigned i = 0; i < OPERANDS_MAX && command->operands[i]; i++) {
        if (!*words)
            return fail(error, "%s needs a %s", command->name, command->operands[i]);
        arguments->operands[i] = *words++;
    }
    arguments->rest = words;
    if (command->rest)
        return *words ? 0 : fail(error, "%s needs a %s", command->name, command->rest);
    return *words ? fail(error, "one argument too many: %s", *words) : 0;
}

static enum exit_status parse_and_run(const struct command *command, int argc, char **argv,
                                      struct arguments *arguments, struct error *error)
{
    if (parse_options(command, argc, argv, arguments, error) < 0)
        return EXIT_USAGE;
    if (arguments->options[command->option_count]) {
        print_help(command);
        return EXIT_COMPLETE;
    }
    if (parse_operands(command, argv + optind, arguments, error) < 0)
        return EXIT_USAGE;
    return command->run(arguments, error);
}

enum exit_status command_run(const struct command *command, int argc, char **argv,
                             struct error *error)
{
    struct arguments arguments = {0};
    for (unsigned i = 0; i < OPTIONS_MAX; i++)
        arguments.repeats[i] = g_array_sized_new(TRUE, FALSE, sizeof(char *), 1);
    enum exit_status status = parse_and_run(command, argc, argv, &arguments, error);
    for (unsigned i = 0; i < OPTIONS_MAX; i++)
        g_array_unref(arguments.repeats[i]);
    if (status == EXIT_USAGE && !*error->hint)
        error_hint(error, "see rocm-lttng %s --help", command->name);
    return status;
}
