#include "replay/base/output_file.h"
#include "replay/base/print.h"
#include "replay/base/progress_display.h"
#include "replay/cli/cmd_idle.h"
#include "replay/cli/commands.h"
#include "replay/cli/output_option.h"
#include "replay/clock/per_node.h"
#include "replay/render/read_report.h"
#include "replay/render/report/page.h"

enum {
    OUTPUT,
    FORCE,
    TITLE,
    SYSTEM,
    SHIFT,
    ALLOW_MISMATCH,
};

static const struct option_spec options[] = {
    [OUTPUT] = OUTPUT_FILE_OPTION,
    [FORCE] = FORCE_FILE_OPTION,
    [TITLE] = {"title", 0, "TEXT", "The page's heading. Default: the input's name."},
    [SYSTEM] = SYSTEM_OPTION,
    [SHIFT] = SYSTEM_SHIFT_OPTION,
    [ALLOW_MISMATCH] = SYSTEM_MISMATCH_OPTION,
};

/* All is owned, but the reading. */
struct report {
    struct reading *reading;
    char *filters;
    struct idle_systems systems;
    struct per_node shifts;
    unsigned nodes_without_system, unused_systems;
    struct output_file *file;
    struct summary *summary;
    struct idleness *idleness;
};

static void report_clear(struct report *report)
{
    idleness_destroy(report->idleness);
    summary_destroy(report->summary);
    idle_systems_clear(&report->systems);
    output_file_close(report->file);
    g_free(report->filters);
}

/* Those that drop rows, as on a command line. */
static char *describe_filters(const struct arguments *arguments)
{
    GString *words = g_string_new(NULL);
    for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++) {
        for (const char *const *value = arguments_shared(arguments, key);
             *value && key != FILTER_no_args; value++)
            g_string_append_printf(words, "%s--%s %s", words->len ? " " : "", filter_spellings[key],
                                   *value);
    }
    return g_string_free(words, FALSE);
}

/* Either taker may be NULL. */
static int feed(struct reader *reader, struct summary *summary, struct idle *idle,
                struct error *error)
{
    const struct event *event;
    int status;
    while ((status = reader_next(reader, &event, error)) > 0) {
        if ((summary && summary_analysis(summary).event(summary, event, error) < 0) ||
            (idle && idle_add(idle, event, error) < 0))
            return -1;
    }
    return status;
}

/* A row that the filters drop still kept its GPU busy, or explains why it was not. */
static int feed_unfiltered(const struct reading *reading, const struct idle_node *node,
                           struct idle *idle, struct error *error)
{
    struct filter filter = {.drops_rows = true, .included = IDLE_CHANNELS, .drops_args = true};
    struct read_settings settings = reading->settings;
    settings.filter = &filter;
    struct reader *reader = reader_open(node->node, &settings);
    int status = reader_load(reader, error);
    if (status == 0)
        status = clock_plan_apply_shift(&node->clock, reader, error);
    if (status == 0) {
        progress_begin(settings.progress, "working", read_stats_total_events(reader_stats(reader)));
        status = feed(reader, NULL, idle, error);
    }
    reader_close(reader);
    filter_clear(&filter);
    return status;
}

static int gather(struct reader *reader, void *context, struct error *error)
{
    struct report *report = context;
    struct reading *reading = report->reading;
    struct idle_node node = {.node = reader_node(reader)};
    if (idle_systems_settle(&report->systems, &report->shifts, &node, reader, error) < 0)
        return -1;
    report->nodes_without_system += report->systems.traces->len > 0 && !node.system;
    report->unused_systems += node.other_systems;
    bool is_whole = !reader_stats(reader)->filtered;
    struct idle *idle = idle_create(&(struct idle_settings){
        .temp_dir = reading->settings.temp_dir,
        .progress = reading->settings.progress,
        .top = IDLENESS_GAPS,
        .window = reader_window(reader),
        .filter = &reading->filter,
        .system = node.system,
        .shift_ns = node.clock.shift.ns,
    });
    struct analysis summary = summary_analysis(report->summary);
    struct node_view view = {node.node, .span = reader_span(reader),
                             .window = reader_window(reader)};
    summary.begin_node(report->summary, &view, error);
    int status = feed(reader, report->summary, is_whole ? idle : NULL, error);
    summary.end_node(report->summary, &view, error);
    if (status == 0 && !is_whole)
        status = feed_unfiltered(reading, &node, idle, error);
    const struct idle_result *result = status == 0 ? idle_finish(idle, error) : NULL;
    status = result ? idleness_add(report->idleness, node.node->name, result, error) : -1;
    idle_destroy(idle);
    return status;
}

static int finish(void *context, struct error *error)
{
    struct report *report = context;
    if (summary_analysis(report->summary).finish(report->summary, error) < 0)
        return -1;
    return idleness_finish(report->idleness, error);
}

static int write_page(struct report *report, const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    struct reading *reading = report->reading;
    reading->filter.drops_args = true;
    report->file = reading_open_with_output(reading, given[OUTPUT], given[FORCE], error);
    if (!report->file || per_node_check(&report->shifts, reading->inputs->nodes, error) < 0 ||
        idle_systems_open(&report->systems, arguments_all(arguments, SYSTEM), reading, error) < 0)
        return -1;
    report->summary = summary_create(
        &(struct summary_settings){&reading->settings, REPORT_TOP, REPORT_SLOW_PER_GROUP,
                                   .merges_calls = true, .wants_outliers = true});
    report->idleness = idleness_create(&reading->settings);
    if (reading_visit(reading, gather, report, error) < 0 || watch_run(finish, report, error) < 0)
        return -1;

    g_autofree char *inputs = reading_title(reading);
    g_autofree char *path = g_canonicalize_filename(inputs, NULL);
    g_autofree char *name = g_path_get_basename(path);
    struct report_page page = {given[TITLE] ? given[TITLE] : name, report->filters, &reading->stats,
                               summary_result(report->summary), report->idleness};
    if (report_page_write(&page, output_file_stream(report->file), error) < 0)
        return -1;
    return output_file_commit(report->file, error);
}

static void warn_of_systems(const struct report *report)
{
    if (!report->systems.traces->len && *report->shifts.given)
        print_warning("--shift does nothing without a kernel trace");
    if (report->nodes_without_system)
        print_warning("nodes that no kernel trace is from: %u", report->nodes_without_system);
    if (report->unused_systems)
        print_warning("a node uses one kernel trace; others that overlap its run: %u",
                      report->unused_systems);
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

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    SCOPED_READING(reading);
    struct report report __attribute__((cleanup(report_clear))) = {
        &reading,
        .filters = describe_filters(arguments),
        .systems.allows_mismatch = given[ALLOW_MISMATCH],
        .shifts = {"shift", parse_shift, arguments_all(arguments, SHIFT)},
    };
    if (one_file_check(&(struct one_file){"report", "HTML page", ".html"}, given[OUTPUT],
                       result_format(arguments->result), arguments->inputs, error) < 0 ||
        per_node_check(&report.shifts, NULL, error) < 0 ||
        reading_parse(&reading, arguments, error) < 0)
        return EXIT_USAGE;
    if (write_page(&report, arguments, error) < 0)
        return EXIT_FAILED;
    warn_of_systems(&report);
    if (output_file_is_stdout(report.file))
        result_mute_text(arguments->result);
    write_result(arguments->result, &reading, given[OUTPUT]);
    return reading_status(&reading);
}

const struct command report_command = {
    .name = "report",
    .summary = "Write one web page about a run.",
    .operands = {INPUTS_OPERAND},
    .description = "Write a page to send to a colleague: GPU use over time, idle time by cause,\n"
                   "the top kernels and calls, and anomalies. It needs no daemon.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .output = PRINTS_WORK_REPORT,
    .shared = &reading_options,
    .epilogue =
        EXIT_STATUS_HELP("failed: no file was written") "\nExample:\n"
                                                        "  rocm-lttng report job/ -o run.html",
    .run = run,
};
