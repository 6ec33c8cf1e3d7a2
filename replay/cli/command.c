#include "replay/cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "replay/base/print.h"
#include "replay/cli/option_hints.h"

enum {
    HELP_COLUMN = 27,
    FIRST_OPTION_CODE = 256,
};

enum {
    QUIET,
    HELP,
};

static const struct option_spec common_options[] = {
    [QUIET] = {"quiet", 'q', NULL, "Print only results, warnings and errors."},
    [HELP] = {"help", 'h', NULL, "Show this help."},
};

/* A command's own options come first, then the common ones, then the shared ones. */
static unsigned first_shared(const struct command *command)
{
    return command->option_count + G_N_ELEMENTS(common_options);
}

/* NULL past the last. */
static const struct option_spec *option_at(const struct command *command, unsigned index)
{
    if (index < command->option_count)
        return &command->options[index];
    if (index < first_shared(command))
        return &common_options[index - command->option_count];
    index -= first_shared(command);
    return command->shared && index < command->shared->count ? &command->shared->options[index]
                                                             : NULL;
}

static char *synopsis(const struct command *command)
{
    GString *line = g_string_new(NULL);
    g_string_printf(line, "rocm-lttng %s [OPTION]...", command->name);
    for (unsigned i = 0; i < OPERANDS_MAX && command->operands[i]; i++)
        g_string_append_printf(line, " %s", command->operands[i]);
    if (command->rest)
        g_string_append_printf(line, " -- %s [ARGUMENT]...", command->rest);
    return g_string_free(line, FALSE);
}

static void print_help(const struct command *command)
{
    g_autofree char *usage = synopsis(command);
    printf("Usage: %s\n\n%s\n\nOptions:\n", usage, command->description);
    const struct option_spec *option;
    for (unsigned i = 0; (option = option_at(command, i)); i++) {
        if (i == first_shared(command))
            printf("\n%s:\n", command->shared->title);
        int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        column += printf("--%s %s", option->name, option->value ? option->value : "");
        if (column >= HELP_COLUMN)
            column = printf("\n") - 1;
        g_auto(GStrv) lines = g_strsplit(option->help, "\n", -1);
        for (char **line = lines; *line; line++, column = 0)
            printf("%*s%s\n", HELP_COLUMN - column, "", *line);
    }
    printf("\n%s\n", command->epilogue);
}

static int refuse_option(const struct command *command, const char *word, struct error *error)
{
    const char *names[OPTIONS_MAX + 1] = {NULL};
    for (unsigned i = 0; option_at(command, i); i++)
        names[i] = option_at(command, i)->name;
    const char *name = word + strspn(word, "-");
    g_autofree char *typed = g_strndup(name, strcspn(name, "="));
    mistake_hint(typed, names, error);
    return fail(error, "%s has no option %s", command->name, word);
}

/* Such as -force, which getopt takes for -f -o rce. */
static bool lacks_a_dash(const struct command *command, const char *word)
{
    for (unsigned i = 0; word && *word == '-' && option_at(command, i); i++) {
        if (g_str_equal(word + 1, option_at(command, i)->name))
            return true;
    }
    return false;
}

/* Abbreviations that scripts may use, and that stay these options' though others start alike. */
static const char *shortest_spelling(const struct command *command, const char *option)
{
    static const struct {
        const char *command, *option, *spelling;
    } kept[] = {
        {NULL, "help", "h"},         {NULL, "json", "j"},
        {"info", "temp-dir", "t"},   {"verify", "temp-dir", "t"},
        {"replay", "temp-dir", "t"}, {"replay", "output", "o"},
        {"replay", "force", "f"},    {"replay", "start-time", "st"},
        {"replay", "shift", "sh"},   {"replay", "clock", "c"},
        {"replay", "speed", "sp"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        if (g_str_equal(option, kept[i].option) &&
            (!kept[i].command || g_str_equal(command->name, kept[i].command)))
            return kept[i].spelling;
    }
    return option;
}

/* An entry for each option, in their order; then their kept abbreviations, and a zeroed one. */
static GArray *getopt_table(const struct command *command, GStringChunk *names, GString *letters)
{
    GArray *table = g_array_new(TRUE, TRUE, sizeof(struct option));
    const struct option_spec *option;
    for (unsigned i = 0; (option = option_at(command, i)); i++) {
        struct option entry = {option->name, option->value ? required_argument : no_argument, NULL,
                               option->letter ? option->letter : FIRST_OPTION_CODE + (int)i};
        g_array_insert_val(table, i, entry);
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
        for (size_t size = strlen(shortest_spelling(command, option->name)); option->name[size];
             size++) {
            entry.name = g_string_chunk_insert_len(names, option->name, (gssize)size);
            g_array_append_val(table, entry);
        }
    }
    return table;
}

static int parse_options(const struct command *command, int argc, char **argv,
                         struct arguments *arguments, struct error *error)
{
    g_assert(!option_at(command, OPTIONS_MAX));
    g_autoptr(GString) letters = g_string_new(command->rest ? "+:" : ":");
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    g_autoptr(GArray) entries = getopt_table(command, names, letters);
    const struct option *table = (const void *)entries->data;

    for (int code; (code = getopt_long(argc, argv, letters->str, table, NULL)) != -1;) {
        unsigned i = 0;
        while (table[i].name && table[i].val != (code == ':' || code == '?' ? optopt : code))
            i++;
        /* In the middle of a word, getopt has not yet moved on. */
        const char *word = argv[optind - 1];
        if (!table[i].name && optopt && lacks_a_dash(command, argv[optind]))
            return refuse_option(command, argv[optind], error);
        if ((!table[i].name || (optarg && optarg != word)) && lacks_a_dash(command, word))
            return refuse_option(command, word, error);
        if (!table[i].name)
            return refuse_option(command, optopt ? (char[]){'-', (char)optopt, 0} : word, error);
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
        bool is_inputs = g_str_equal(command->operands[i], INPUTS_OPERAND);
        if (!*words)
            return fail(error, "%s needs %s %s", command->name, is_inputs ? "an" : "a",
                        is_inputs ? "INPUT" : command->operands[i]);
        arguments->operands[i] = *words;
        unsigned later = i + 1 < OPERANDS_MAX && command->operands[i + 1];
        unsigned count = is_inputs ? MAX(g_strv_length(words) - later, 1) : 1;
        if (is_inputs)
            arguments->inputs = memcpy(g_new0(char *, count + 1), words, count * sizeof *words);
        words += count;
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
    if (arguments->options[command->option_count + HELP]) {
        print_help(command);
        return EXIT_COMPLETE;
    }
    if (parse_operands(command, argv + optind, arguments, error) < 0) {
        g_autofree char *usage = synopsis(command);
        error_hint(error, "write %s", usage);
        return EXIT_USAGE;
    }
    if (arguments->options[command->option_count + QUIET])
        print_be_quiet();
    return command->run(arguments, error);
}

enum exit_status command_run(const struct command *command, int argc, char **argv,
                             struct error *error)
{
    struct arguments arguments = {.first_shared = first_shared(command)};
    for (unsigned i = 0; i < OPTIONS_MAX; i++)
        arguments.repeats[i] = g_array_sized_new(TRUE, FALSE, sizeof(char *), 1);
    enum exit_status status = parse_and_run(command, argc, argv, &arguments, error);
    for (unsigned i = 0; i < OPTIONS_MAX; i++)
        g_array_unref(arguments.repeats[i]);
    g_free(arguments.inputs);
    if (status == EXIT_USAGE && !*error->hint)
        error_hint(error, "see rocm-lttng %s --help", command->name);
    return status;
}

int option_parse_count(const char *option, const char *text, unsigned least, unsigned most,
                       unsigned *count, struct error *error)
{
    guint64 value = *count;
    if (!text || g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL)) {
        *count = (unsigned)value;
        return 0;
    }
    if (most < G_MAXINT)
        return fail(error, "--%s needs a whole number from %u to %u, not \"%s\"", option, least,
                    most, text);
    return fail(error, "--%s needs a whole number%s, not \"%s\"", option, least ? " above 0" : "",
                text);
}
