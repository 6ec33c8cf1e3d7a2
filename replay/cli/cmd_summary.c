/* The command `summary`. */
#include "replay/analysis/summary/sections.h"
#include "replay/base/label.h"
#include "replay/base/suggest.h"
#include "replay/cli/commands.h"
#include "replay/cli/input_options.h"
#include "replay/render/read_report.h"

enum {
    PER_PROCESS,
    WORKGROUPS,
    SECTION,
    FULL_NAMES,
};

enum {
    /* This keeps one erratic call from filling the table of slow ones. */
    SLOW_PER_GROUP_IN_TEXT = 3
};

static const struct option_spec options[] = {
    [PER_PROCESS] = {"per-process", 0, NULL, "A profile for each process, not one for all."},
    [WORKGROUPS] = {"workgroups", 0, NULL, "Also list kernels by workgroup size."},
    [SECTION] = {"section", 0, "LIST",
                 "Only these: engines, activity, categories, profile,\nworkgroups, memory, "
                 "slow_calls, first_calls, lagging.\nCSV holds one. Default there: profile."},
    [FULL_NAMES] = {"full-names", 0, NULL, "Do not shorten names."},
};

#define BIT(section) (1U << SECTION_##section)

static int add_sections(unsigned *sections, const char *list, struct error *error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", 0);
    for (char **word = words; *word; word++) {
        enum summary_section section = 0;
        while (section < SECTION_COUNT && !g_str_equal(*word, summary_section_names[section]))
            section++;
        if (section == SECTION_COUNT) {
            const char *near = suggest_word(*word, summary_section_names, SECTION_COUNT);
            if (near)
                error_hint(error, "did you mean %s?", near);
            error_add(error, "there is no section \"%s\"", *word);
            return fail(error, "cannot use --section");
        }
        *sections |= 1U << section;
    }
    return 0;
}

/* `sections` gets a bit for each section to write. */
static int parse_sections(unsigned *sections, const struct arguments *arguments,
                          struct error *error)
{
    bool is_csv = result_format(arguments->result) == OUTPUT_CSV;
    for (const char *const *list = arguments_all(arguments, SECTION); *list; list++) {
        if (add_sections(sections, *list, error) < 0)
            return -1;
    }
    if (!*sections && !is_csv)
        *sections = ((1U << SECTION_COUNT) - 1) & ~BIT(workgroups);
    if (arguments->options[WORKGROUPS])
        *sections |= BIT(workgroups);
    if (!*sections)
        *sections = BIT(profile);
    if (is_csv && *sections & (*sections - 1))
        return fail(error, "CSV holds one table, so choose one section");
    return 0;
}

static int write_result(const struct summary_writer *writer, const struct driver *driver,
                        unsigned sections)
{
    struct result *result = writer->result;
    if (writer->shows_full_names)
        result_keep_names_whole(result);
    read_report_begin(result, driver, NULL);
    result_line(result, "%s: %s on %s, %s", result_take(result, driver_title(driver)),
                label_many(writer->summary->processes->len, "process").text,
                label_many(writer->summary->nodes->len, "node").text,
                label_many(read_stats_total_events(&driver->stats), "event").text);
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
    if (parse_sections(&sections, arguments, error) < 0)
        return EXIT_USAGE;
    if (open_inputs(driver, error) < 0)
        return EXIT_FAILED;

    bool is_default_text = result_is_text(arguments->result) && !arguments->has_top;
    struct summary *summary = summary_create(&(struct summary_settings){
        .input = &driver->settings,
        .top = arguments->top,
        .slow_per_group = is_default_text ? SLOW_PER_GROUP_IN_TEXT : 0,
        .is_per_process = arguments->options[PER_PROCESS],
        .wants_workgroups = sections & BIT(workgroups),
        .wants_outliers = sections & (BIT(slow_calls) | BIT(first_calls)),
    });
    struct analysis analysis = summary_analysis(summary);
    struct summary_writer writer = {arguments->result, summary_result(summary), error,
                                    .shows_full_names = arguments->options[FULL_NAMES]};
    bool has_failed = run_analyses(driver, &analysis, 1, error) < 0 ||
                      write_result(&writer, driver, sections) < 0;
    summary_destroy(summary);
    return has_failed ? EXIT_FAILED : EXIT_COMPLETE;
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
    .output = PRINTS_RESULT,
    .top = {"Rows in each table, or 0 for all; a last row sums\nthe rest. Default: 10, or 1,000 "
            "in JSON and CSV.",
            10, 1000},
    .epilogue = EXIT_STATUS_HELP(
        "failed") "\nExamples:\n"
                  "  rocm-lttng summary run.db\n"
                  "  rocm-lttng summary job/ --category gpu --per-process --top 0 --format csv",
    .run_on_inputs = run,
};
