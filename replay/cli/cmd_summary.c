#include "replay/base/print.h"
#include "replay/base/suggest.h"
#include "replay/cli/commands.h"
#include "replay/cli/progress_display.h"
#include "replay/cli/summary_sections.h"

enum {
    TOP,
    PER_PROCESS,
    WORKGROUPS,
    SECTION,
    FULL_NAMES,
    FORMAT,
    JSON,
};

enum {
    TOP_FOR_PEOPLE = 10,
    TOP_FOR_SCRIPTS = 1000,
    /* So that one erratic call does not fill the table of slow ones. */
    ALIKE_FOR_PEOPLE = 3,
};

static const struct option_spec options[] = {
    [TOP] = {"top", 'n', "COUNT",
             "Rows in each table, or 0 for all; a last row sums\nthe rest. Default: 10, or 1,000 "
             "in JSON and CSV."},
    [PER_PROCESS] = {"per-process", 0, NULL, "A profile for each process, not one for all."},
    [WORKGROUPS] = {"workgroups", 0, NULL, "Also list kernels by workgroup size."},
    [SECTION] = {"section", 0, "LIST",
                 "Only these: engines, activity, categories, profile,\nworkgroups, memory, "
                 "slow_calls, first_calls, lagging.\nCSV holds one. Default there: profile."},
    [FULL_NAMES] = {"full-names", 0, NULL, "Do not shorten names."},
    [FORMAT] = FORMAT_OPTION,
    [JSON] = JSON_OPTION,
};

#define BIT(section) (1U << SECTION_##section)

struct request {
    enum output_format format;
    unsigned sections; /* A bit for each. */
    struct summary_settings settings;
};

static int add_sections(unsigned *sections, const char *list, struct error *error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", 0);
    for (char **word = words; *word; word++) {
        enum section section = 0;
        while (section < SECTION_COUNT && !g_str_equal(*word, section_names[section]))
            section++;
        if (section == SECTION_COUNT) {
            const char *near = suggest_word(*word, section_names, SECTION_COUNT);
            if (near)
                error_hint(error, "did you mean %s?", near);
            error_add(error, "there is no section \"%s\"", *word);
            return fail(error, "cannot use --section");
        }
        *sections |= 1U << section;
    }
    return 0;
}

static int parse_sections(struct request *request, const struct arguments *arguments,
                          struct error *error)
{
    bool is_csv = request->format == OUTPUT_CSV;
    for (const char *const *list = arguments_all(arguments, SECTION); *list; list++) {
        if (add_sections(&request->sections, *list, error) < 0)
            return -1;
    }
    if (!request->sections && !is_csv)
        request->sections = ((1U << SECTION_COUNT) - 1) & ~BIT(workgroups);
    if (arguments->options[WORKGROUPS])
        request->sections |= BIT(workgroups);
    if (!request->sections)
        request->sections = BIT(profile);
    if (is_csv && request->sections & (request->sections - 1))
        return fail(error, "CSV holds one table, so choose one section");
    return 0;
}

static int parse(struct request *request, const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    struct summary_settings *settings = &request->settings;
    if (output_format_parse(given[FORMAT], given[JSON], &request->format, error) < 0 ||
        parse_sections(request, arguments, error) < 0)
        return -1;
    bool is_text = request->format == OUTPUT_TEXT;
    settings->top = is_text ? TOP_FOR_PEOPLE : TOP_FOR_SCRIPTS;
    if (option_parse_count("top", given[TOP], 0, G_MAXINT, &settings->top, error) < 0)
        return -1;
    settings->alike = is_text && !given[TOP] ? ALIKE_FOR_PEOPLE : 0;
    settings->is_per_process = given[PER_PROCESS];
    settings->wants_workgroups = request->sections & BIT(workgroups);
    settings->wants_outliers = request->sections & (BIT(slow_calls) | BIT(first_calls));
    return 0;
}

static int gather(struct reader *reader, void *summary, struct error *error)
{
    summary_begin_node(summary, reader);
    const struct event *event;
    int status;
    while ((status = reader_next(reader, &event, error)) > 0) {
        if (summary_add(summary, event, error) < 0)
            return -1;
    }
    return status;
}

static int finish(void *summary, struct error *error)
{
    return summary_finish(summary, error);
}

static void print_title(const struct reading *reading, const struct findings *findings)
{
    g_autofree char *title = reading_title(reading);
    print_line("%s: %s on %s, %s", title, label_many(findings->processes->len, "process").text,
               label_many(findings->nodes->len, "node").text,
               label_many(read_stats_total_events(&reading->stats), "event").text);
}

static void print(const struct request *request, const struct reading *reading, struct sheet *sheet,
                  const struct findings *findings)
{
    if (request->format == OUTPUT_JSON)
        sheet->document = read_report_document(reading);
    else if (request->format == OUTPUT_TEXT)
        print_title(reading, findings);
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        if (request->sections >> section & 1)
            section_write(section, sheet, findings);
    }
    if (sheet->document)
        document_print(sheet->document);
    else
        read_report_warn(reading);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    SCOPED_READING(reading);
    struct request request = {.settings.reading = &reading.settings};
    if (parse(&request, arguments, error) < 0 || reading_parse(&reading, arguments, error) < 0)
        return EXIT_USAGE;
    reading.filter.drops_args = true;
    bool is_json = request.format == OUTPUT_JSON;
    if (reading_open(&reading, error) < 0)
        return report_failure(is_json, error);

    struct summary *summary = summary_create(&request.settings);
    struct sheet sheet = {request.format, .shows_full_names = arguments->options[FULL_NAMES]};
    bool has_failed = reading_visit(&reading, gather, summary, error) < 0 ||
                      watch_run(finish, summary, error) < 0;
    if (!has_failed)
        print(&request, &reading, &sheet, summary_findings(summary));
    summary_destroy(summary);
    return has_failed ? report_failure(is_json, error) : reading_status(&reading);
}

const struct command summary_command = {
    .name = "summary",
    .summary = "Say where the time went.",
    .operands = {INPUTS_OPERAND},
    .description = "Show how busy each GPU and copy engine was, a profile of each category, the\n"
                   "use of memory, calls that were far too slow, and ranks that lag. It needs no\n"
                   "daemon.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .shared = &reading_options,
    .epilogue = EXIT_STATUS_HELP(
        "failed") "\nExamples:\n"
                  "  rocm-lttng summary run.db\n"
                  "  rocm-lttng summary job/ --category gpu --per-process --top 0 --format csv",
    .run = run,
};
