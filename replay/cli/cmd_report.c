#include "replay/cli/commands.h"
#include "replay/cli/output_option.h"
#include "replay/render/report/page.h"

enum {
    OUTPUT,
    FORCE,
    TITLE,
    SYSTEM,
};

static const struct option_spec options[] = {
    [OUTPUT] = OUTPUT_FILE_OPTION,
    [FORCE] = FORCE_FILE_OPTION,
    [TITLE] = {"title", 0, "TEXT", "The page's heading. Default: the input's name."},
    SYSTEM_OPTIONS(SYSTEM),
};

/* The filters that drop rows, as they were typed. */
static char *describe_filters(const struct arguments *arguments)
{
    GString *words = g_string_new(NULL);
    for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++) {
        for (const char *const *value = arguments_shared(arguments, key);
             *value && key != FILTER_no_args && key != FILTER_step; value++)
            g_string_append_printf(words, "%s--%s %s", words->len ? " " : "", filter_spellings[key],
                                   *value);
    }
    return g_string_free(words, FALSE);
}

static int write_page(struct driver *driver, const struct arguments *arguments, FILE *out,
                      struct error *error)
{
    struct report report __attribute__((cleanup(report_clear))) = {0};
    report_init(&report, driver);
    if (open_system_traces(driver, arguments, SYSTEM, error) < 0 ||
        run_analyses(driver, report.suite.analyses, report.suite.count, error) < 0)
        return -1;
    g_autofree char *filters = describe_filters(arguments);
    g_autofree char *inputs = driver_title(driver);
    g_autofree char *path = g_canonicalize_filename(inputs, NULL);
    g_autofree char *name = g_path_get_basename(path);
    const char *title = arguments->options[TITLE];
    return report_write_page(&report, title ? title : name, filters, out, error);
}

static void write_result(struct result *result, const struct driver *driver, const char *path)
{
    static const struct result_column columns[] = {
        {"output", NULL, COLUMN_TEXT},
        {"runs", NULL, COLUMN_COUNT},
        {"filtered_rows", NULL, COLUMN_COUNT},
        {"rejected_rows", NULL, COLUMN_COUNT},
    };
    read_report_begin(result, driver, NULL);
    RESULT_FIELD(result, "output", path);
    result_line(result, "Wrote %s. It opens in any browser, and needs no other file.", path);
    RESULT_SECTION(result, NULL, columns);
    RESULT_ROW(result, path, driver->inputs->runs->len, driver->stats.filtered,
               read_stats_total_rejected(&driver->stats));
    result_end(result);
    read_report_end(result, driver, true);
}

static enum exit_status run(const struct arguments *arguments, struct driver *driver,
                            struct error *error)
{
    const char *path = arguments->options[OUTPUT];
    if (one_file_check(&(struct one_file){"report", "HTML page", ".html"}, path,
                       result_format(arguments->result), arguments->inputs, error) < 0 ||
        system_options_parse(driver, arguments, SYSTEM, error) < 0)
        return EXIT_USAGE;
    struct output_file *file =
        open_inputs_and_output(driver, path, arguments->options[FORCE], error);
    bool is_written = file && write_page(driver, arguments, output_file_stream(file), error) == 0 &&
                      output_file_commit(file, error) == 0;
    if (is_written && output_file_is_stdout(file))
        result_mute_text(arguments->result);
    output_file_close(file);
    if (!is_written)
        return EXIT_FAILED;
    warn_of_system_traces(driver);
    write_result(arguments->result, driver, path);
    return EXIT_COMPLETE;
}

const struct command report_command = {
    .name = "report",
    .summary = "Write one web page about a run.",
    .operands = {INPUTS_OPERAND},
    .description = "Write a page to send to a colleague: the findings, GPU use over time, who\n"
                   "waited for whom, the steps, idle time by cause, and the top ranges, kernels\n"
                   "and calls. It needs no daemon.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .output = PRINTS_WORK_REPORT,
    .exit_statuses = EXIT_STATUS_HELP("failed: no file was written"),
    .epilogue = "Example:\n"
                "  rocm-lttng report job/ -o run.html",
    .run_on_inputs = run,
};
