#include "replay/cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "replay/base/print.h"
#include "replay/base/suggest.h"
#include "replay/cli/driver_steps.h"
#include "replay/cli/help.h"
#include "replay/cli/input_options.h"
#include "replay/cli/option_hints.h"

enum {
    /* getopt_long() returns this plus its index for an option that has no letter. */
    FIRST_OPTION_CODE = 256
};

enum {
    TOP,
    FORMAT,
    JSON,
    QUIET,
    HELP,
    COMMON_COUNT,
};

/* All the options of one command: its own, then the common ones that it has, then the shared. */
struct option_table {
    const struct command *command;
    struct option_spec specs[OPTIONS_MAX + 1]; /* A zeroed one ends them. */
    unsigned common[COMMON_COUNT];             /* The index of each, or that of an unused one. */
    const struct option_group *shared;
    unsigned first_shared;
};

static void list_options(struct option_table *table, const struct command *command)
{
    const char *format_help = command->output == PRINTS_WORK_REPORT
                                  ? "Report on the work as text, json or csv.\nDefault: text."
                                  : "Print text, json or csv. Default: text.";
    const struct option_spec common[] = {
        [TOP] = {"top", 'n', "COUNT", command->top.help},
        [FORMAT] = {"format", 0, "FORMAT", command->output ? format_help : NULL},
        [JSON] = {"json", 0, NULL, command->output ? "The same as --format json." : NULL},
        [QUIET] = {"quiet", 'q', NULL, "Print only results, warnings and errors."},
        [HELP] = {"help", 'h', NULL, "Show this help."},
    };
    const struct option_group *shared = command->run_on_inputs ? &input_options : command->shared;
    unsigned shared_count = shared ? shared->count : 0;
    g_assert(command->option_count + COMMON_COUNT + shared_count < OPTIONS_MAX);
    *table = (struct option_table){command, .shared = shared};
    unsigned count = 0;
    for (; count < command->option_count; count++)
        table->specs[count] = command->options[count];
    for (unsigned i = 0; i < COMMON_COUNT; i++) {
        table->common[i] = common[i].help ? count : OPTIONS_MAX - 1;
        if (common[i].help)
            table->specs[count++] = common[i];
    }
    table->first_shared = count;
    for (unsigned i = 0; i < shared_count; i++)
        table->specs[count++] = shared->options[i];
}

static int refuse_option(const struct option_table *options, const char *word, struct error *error)
{
    const char *names[OPTIONS_MAX + 1] = {NULL};
    for (unsigned i = 0; options->specs[i].name; i++)
        names[i] = options->specs[i].name;
    const char *name = word + strspn(word, "-");
    g_autofree char *typed = g_strndup(name, strcspn(name, "="));
    hint_about_option(typed, names, error);
    return fail(error, "%s has no option %s", options->command->name, word);
}

/* True for a word such as -force, which getopt takes for -f -o rce. */
static bool lacks_a_dash(const struct option_table *options, const char *word)
{
    for (unsigned i = 0; word && *word == '-' && options->specs[i].name; i++) {
        if (g_str_equal(word + 1, options->specs[i].name))
            return true;
    }
    return false;
}

/* Scripts may use these abbreviations, so they stay valid though newer options start alike. */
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

/* Has an entry for each option in order, then one for each kept abbreviation, then a zeroed one. */
static GArray *getopt_table(const struct option_table *options, GStringChunk *names,
                            GString *letters)
{
    GArray *table = g_array_new(TRUE, TRUE, sizeof(struct option));
    for (unsigned i = 0; options->specs[i].name; i++) {
        const struct option_spec *option = &options->specs[i];
        struct option entry = {option->name, option->value ? required_argument : no_argument, NULL,
                               option->letter ? option->letter : FIRST_OPTION_CODE + (int)i};
        g_array_insert_val(table, i, entry);
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
        for (size_t size = strlen(shortest_spelling(options->command, option->name));
             option->name[size]; size++) {
            entry.name = g_string_chunk_insert_len(names, option->name, (gssize)size);
            g_array_append_val(table, entry);
        }
    }
    return table;
}

static int parse_options(const struct option_table *options, int argc, char **argv,
                         struct arguments *arguments, struct error *error)
{
    g_autoptr(GString) letters = g_string_new(options->command->rest ? "+:" : ":");
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    g_autoptr(GArray) entries = getopt_table(options, names, letters);
    const struct option *table = (const void *)entries->data;

    for (int code; (code = getopt_long(argc, argv, letters->str, table, NULL)) != -1;) {
        unsigned i = 0;
        while (table[i].name && table[i].val != (code == ':' || code == '?' ? optopt : code))
            i++;
        /* In the middle of a word, getopt has not yet moved on. */
        const char *word = argv[optind - 1];
        if (!table[i].name && optopt && lacks_a_dash(options, argv[optind]))
            return refuse_option(options, argv[optind], error);
        if ((!table[i].name || (optarg && optarg != word)) && lacks_a_dash(options, word))
            return refuse_option(options, word, error);
        if (!table[i].name)
            return refuse_option(options, optopt ? (char[]){'-', (char)optopt, 0} : word, error);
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
    bool has_output = false;
    for (unsigned i = 0; i < command->option_count; i++)
        has_output |= arguments->options[i] && g_str_equal(command->options[i].name, "output");
    /* A word with no space in it, or the name of a file, is an input and not a statement. */
    bool skips_first =
        command->first_is_optional && has_output &&
        (!*words || !strpbrk(*words, " \t\n") || g_file_test(*words, G_FILE_TEST_EXISTS));
    for (unsigned i = skips_first; i < OPERANDS_MAX && command->operands[i]; i++) {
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

/* Takes the values of --format and of --json. Either may be NULL. */
static int parse_format(const char *format, const char *json, enum output_format *result,
                        struct error *error)
{
    static const char *const names[] = {
        [OUTPUT_TEXT] = "text", [OUTPUT_JSON] = "json", [OUTPUT_CSV] = "csv"};
    *result = json ? OUTPUT_JSON : OUTPUT_TEXT;
    if (!format)
        return 0;
    for (enum output_format each = 0; each < G_N_ELEMENTS(names); each++) {
        if (!g_str_equal(format, names[each]))
            continue;
        if (json && each != OUTPUT_JSON)
            return fail(error, "--json does not go with --format %s", format);
        *result = each;
        return 0;
    }
    suggest_in_hint(error, format, names, G_N_ELEMENTS(names));
    return fail(error, "--format takes text, json or csv, not \"%s\"", format);
}

/* The result of the running command, and the process that may write to it. */
static struct result *current_result;
static pid_t result_owner;

#define OUT_OF_MEMORY_HINT "raise the limit (ulimit -v), or use fewer threads with --jobs 1"

void command_fail_out_of_memory(void)
{
    static const char message[] =
        "rocm-lttng: error: out of memory\n  hint: " OUT_OF_MEMORY_HINT "\n";
    static const char document[] =
        "{\n  \"status\": \"failed\",\n  \"error\": {\n    \"message\": \"out of memory\",\n"
        "    \"causes\": [\n    ],\n    \"hint\": \"" OUT_OF_MEMORY_HINT "\"\n  }\n}\n";
    static int has_failed;
    /* Several threads may run out at once. The first one reports it. */
    while (uatomic_xchg(&has_failed, 1))
        pause();
    if (current_result && getpid() == result_owner &&
        result_format(current_result) == OUTPUT_JSON && !result_has_begun(current_result))
        (void)!write(STDOUT_FILENO, document, sizeof document - 1);
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILED);
}

/* Opens the result in the format that was asked for, and settles --top. */
static int open_result(const struct option_table *table, struct arguments *arguments,
                       struct error *error)
{
    const struct command *command = table->command;
    const char *const *given = arguments->options;
    enum output_format format;
    if (parse_format(given[table->common[FORMAT]], given[table->common[JSON]], &format, error) < 0)
        return -1;
    arguments->result = current_result = result_open(stdout, format);
    result_owner = getpid();
    if (command->output == PRINTS_WORK_REPORT && print_is_quiet())
        result_mute_text(arguments->result);
    arguments->top = format == OUTPUT_TEXT ? command->top.for_people : command->top.for_scripts;
    arguments->has_top = given[table->common[TOP]];
    return option_parse_count("top", given[table->common[TOP]], 0, G_MAXINT, &arguments->top,
                              error);
}

static enum exit_status run_on_inputs(const struct command *command,
                                      const struct arguments *arguments, struct error *error)
{
    SCOPED_DRIVER(driver);
    if (input_options_parse(&driver, arguments, error) < 0)
        return EXIT_USAGE;
    enum exit_status status = command->run_on_inputs(arguments, &driver, error);
    return status == EXIT_COMPLETE ? input_exit_status(&driver) : status;
}

static enum exit_status parse_and_run(const struct option_table *table, int argc, char **argv,
                                      struct arguments *arguments, struct error *error)
{
    const struct command *command = table->command;
    if (parse_options(table, argc, argv, arguments, error) < 0)
        return EXIT_USAGE;
    if (arguments->options[table->common[HELP]]) {
        help_print(command, table->specs, table->first_shared, table->shared);
        return EXIT_COMPLETE;
    }
    if (parse_operands(command, argv + optind, arguments, error) < 0) {
        g_autofree char *usage = help_synopsis(command);
        error_hint(error, "write %s", usage);
        return EXIT_USAGE;
    }
    if (arguments->options[table->common[QUIET]])
        print_be_quiet();
    if (open_result(table, arguments, error) < 0)
        return EXIT_USAGE;
    enum exit_status status =
        command->run ? command->run(arguments, error) : run_on_inputs(command, arguments, error);
    if (status == EXIT_FAILED)
        result_failure(arguments->result, error);
    return status;
}

enum exit_status command_run(const struct command *command, int argc, char **argv,
                             struct error *error)
{
    struct option_table table;
    list_options(&table, command);
    struct arguments arguments = {.first_shared = table.first_shared};
    for (unsigned i = 0; i < OPTIONS_MAX; i++)
        arguments.repeats[i] = g_array_sized_new(TRUE, FALSE, sizeof(char *), 1);
    enum exit_status status = parse_and_run(&table, argc, argv, &arguments, error);
    current_result = NULL;
    result_close(arguments.result);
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
