#include "replay/cli/help.h"

#include <stdio.h>

enum {
    HELP_COLUMN = 27
};

char *help_synopsis(const struct command *command)
{
    GString *line = g_string_new(NULL);
    g_string_printf(line, "rocm-lttng %s [OPTION]...", command->name);
    for (unsigned i = 0; i < OPERANDS_MAX && command->operands[i]; i++)
        g_string_append_printf(line, " %s", command->operands[i]);
    if (command->rest)
        g_string_append_printf(line, " -- %s [ARGUMENT]...", command->rest);
    return g_string_free(line, FALSE);
}

/* Help lists these after the others, in whichever command has them. */
static bool is_rare(const struct option_spec *option)
{
    static const char *const names[] = {"allow-mismatch", "clock", "empty-ok",   "offset", "share",
                                        "shift",          "speed", "start-time", NULL};
    return g_strv_contains(names, option->name);
}

/* Prints the rare options among some, or the others. With none, it prints no title either. */
static void print_options(const char *title, const struct option_spec *options, unsigned count,
                          bool are_rare)
{
    for (const struct option_spec *option = options; option < options + count; option++) {
        if (is_rare(option) != are_rare)
            continue;
        if (title)
            printf("\n%s:\n", title);
        title = NULL;
        int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        column += printf("--%s %s", option->name, option->value ? option->value : "");
        if (column >= HELP_COLUMN)
            column = printf("\n") - 1;
        g_auto(GStrv) lines = g_strsplit(option->help, "\n", -1);
        for (char **line = lines; *line; line++, column = 0)
            printf("%*s%s\n", HELP_COLUMN - column, "", *line);
    }
}

void help_print(const struct command *command, const struct option_spec *options, unsigned count,
                const struct option_group *shared)
{
    g_autofree char *usage = help_synopsis(command);
    printf("Usage: %s\n\n%s\n", usage, command->description);
    print_options("Options", options, count, false);
    print_options("Less common options", options, count, true);
    if (shared)
        print_options(shared->title, shared->options, shared->count, false);
    if (command->exit_statuses)
        printf("\nExit status:\n%s", command->exit_statuses);
    printf("\n%s\n", command->epilogue);
}
