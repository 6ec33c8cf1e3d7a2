#include "replay/analysis/summary/brief.h"
#include "replay/base/label.h"
#include "replay/base/suggest.h"
#include "replay/cli/commands.h"

enum {
    SECTION,
    PER_PROCESS,
    WORKGROUPS,
    SHAPES,
    FULL_NAMES,
    SYSTEM,
};

enum {
    /* This keeps one erratic call from filling the table of slow ones. */
    SLOW_PER_GROUP_IN_TEXT = 3,
    RANGES_IN_TEXT = 40,
};

static const struct option_spec options[] = {
    [SECTION] = {"section", 0, "LIST",
                 "Show these, or all: findings, gpu_time, steps, ranges,\nengines, activity, "
                 "categories, profile, workgroups,\nmemory, slow_calls, first_calls, lagging.\nCSV "
                 "holds one. Default there: profile."},
    [PER_PROCESS] = {"per-process", 0, NULL, "A profile for each process, not one for all."},
    [WORKGROUPS] = {"workgroups", 0, NULL, "Also list kernels by workgroup size."},
    [SHAPES] = {"shapes", 0, NULL, "In ranges, keep operators' input shapes apart."},
    [FULL_NAMES] = {"full-names", 0, NULL, "Do not shorten names."},
    SYSTEM_OPTIONS(SYSTEM),
};

static int add_sections(unsigned *sections, const char *list, struct error *error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", 0);
    for (char **word = words; *word; word++) {
        enum summary_section section = 0;
        while (section < SECTION_COUNT && !g_str_equal(*word, summary_section_names[section]))
            section++;
        if (section == SECTION_COUNT && !g_str_equal(*word, "all")) {
            suggest_in_hint(error, *word, summary_section_names, SECTION_COUNT);
            error_add(error, "there is no section \"%s\"", *word);
            return fail(error, "cannot use --section");
        }
        *sections |= section == SECTION_COUNT ? DEFAULT_SECTIONS : 1U << section;
    }
    return 0;
}

/* `sections` gets a bit for each section to write. It stays 0 for the brief default text. */
static int parse_sections(unsigned *sections, const struct arguments *arguments,
                          struct error *error)
{
    enum output_format format = result_format(arguments->result);
    for (const char *const *list = arguments_all(arguments, SECTION); *list; list++) {
        if (add_sections(sections, *list, error) < 0)
            return -1;
    }
    if (!*sections && format == OUTPUT_JSON)
        *sections = DEFAULT_SECTIONS;
    if (!*sections && format == OUTPUT_TEXT &&
        (arguments->options[PER_PROCESS] || arguments->options[WORKGROUPS]))
        *sections = SECTION_BIT(categories) | SECTION_BIT(profile);
    if (arguments->options[WORKGROUPS])
        *sections |= SECTION_BIT(workgroups);
    if (!*sections && format == OUTPUT_CSV)
        *sections = SECTION_BIT(profile);
    if (format == OUTPUT_CSV && *sections & (*sections - 1))
        return fail(error, "CSV holds one table, so choose one section");
    return 0;
}

static struct suite_settings settings_of(const struct arguments *arguments, unsigned sections)
{
    struct suite_settings settings = {
        .sections = sections ? sections : DEFAULT_SECTIONS,
        .summary = {.top = arguments->top,
                    .is_per_process = arguments->options[PER_PROCESS],
                    .merges_calls = !sections},
        .top_ranges = arguments->top,
        .is_for_people = result_is_text(arguments->result),
        .by_shapes = arguments->options[SHAPES],
    };
    if (result_is_text(arguments->result) && !arguments->has_top) {
        settings.summary.slow_per_group = SLOW_PER_GROUP_IN_TEXT;
        settings.summary.top = sections ? arguments->top : BRIEF_ROWS;
        settings.top_ranges = sections ? RANGES_IN_TEXT : BRIEF_RANGES;
    }
    return settings;
}

static int write_result(const struct summary_writer *writer, unsigned sections)
{
    const struct driver *driver = writer->suite->driver;
    struct result *result = writer->result;
    if (writer->shows_full_names)
        result_keep_names_whole(result);
    read_report_begin(result, driver, NULL);
    result_line(result, "%s: %s on %s, %s", result_take(result, driver_title(driver)),
                label_many(writer->summary->processes->len, "process").text,
                label_many(writer->summary->nodes->len, "node").text,
                label_many(read_stats_total_events(&driver->stats), "event").text);
    if (!sections && summary_write_brief(writer) < 0)
        return -1;
    for (enum summary_section section = 0; section < SECTION_COUNT; section++) {
        if (sections >> section & 1 && summary_write_section(writer, section) < 0)
            return -1;
    }
    read_report_end(result, driver, false);
    return 0;
}

static enum exit_status run(const struct arguments *arguments, struct driver *driver,
                            struct error *error)
{
    unsigned sections = 0;
    if (parse_sections(&sections, arguments, error) < 0 ||
        system_options_parse(driver, arguments, SYSTEM, error) < 0)
        return EXIT_USAGE;
    if (open_inputs(driver, error) < 0)
        return EXIT_FAILED;

    SCOPED_SUITE(suite);
    struct suite_settings settings = settings_of(arguments, sections);
    summary_suite_init(&suite, driver, &settings);
    struct summary_writer writer = {arguments->result,
                                    &suite,
                                    summary_result(suite.summary),
                                    error,
                                    arguments->top,
                                    arguments->has_top,
                                    .shows_full_names = arguments->options[FULL_NAMES]};
    if ((suite.idle && open_system_traces(driver, arguments, SYSTEM, error) < 0) ||
        run_analyses(driver, suite.analyses, suite.count, error) < 0 ||
        write_result(&writer, sections) < 0)
        return EXIT_FAILED;
    if (suite.idle)
        warn_of_system_traces(driver);
    return EXIT_COMPLETE;
}

const struct command summary_command = {
    .name = "summary",
    .summary = "Say where the time went.",
    .operands = {INPUTS_OPERAND},
    .description =
        "Name what cost the run most, and show how each GPU spent its time, the typical\n"
        "step, and the ranges, kernels and calls that own the time. The text is short,\n"
        "and --section shows the rest. JSON has every section. It needs no daemon.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .output = PRINTS_RESULT,
    .top = {"Rows in each table, or 0 for all; a last row sums\nthe rest. Default: a few, or 1,000 "
            "in JSON and CSV.",
            10, 1000},
    .exit_statuses = EXIT_STATUS_HELP("failed"),
    .epilogue = "Examples:\n"
                "  rocm-lttng summary run.db\n"
                "  rocm-lttng summary trace.json.gz --section ranges --shapes\n"
                "  rocm-lttng summary job/ --category gpu --per-process --top 0 --format csv",
    .run_on_inputs = run,
};
