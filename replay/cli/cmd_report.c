#include "replay/base/output_file.h"
#include "replay/base/print.h"
#include "replay/cli/cmd_idle.h"
#include "replay/cli/commands.h"
#include "replay/cli/output_option.h"
#include "replay/cli/progress_display.h"
#include "replay/clock/per_node.h"
#include "replay/render/report/page.h"

enum {
    OUTPUT,
    FORCE,
    TITLE,
    SYSTEM,
    SHIFT,
    ALLOW_MISMATCH,
    FORMAT,
    JSON,
};

static const struct option_spec options[] = {
    [OUTPUT] = OUTPUT_FILE_OPTION,
    [FORCE] = FORCE_FILE_OPTION,
    [TITLE] = {"title", 0, "TEXT", "The page's heading. Default: the input's name."},
    [SYSTEM] = SYSTEM_OPTION,
    [SHIFT] = SYSTEM_SHIFT_OPTION,
    [ALLOW_MISMATCH] = SYSTEM_MISMATCH_OPTION,
    [FORMAT] = REPORT_FORMAT_OPTION,
    [JSON] = JSON_OPTION,
};

/* All is owned, but the reading. */
struct report {
    struct reading *reading;
    const char *host; /* Borrowed: the latest node's. */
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
        if ((summary && summary_add(summary, event, error) < 0) ||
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
    report->host = node.node->origin.hostname;
    summary_begin_node(report->summary, reader);
    int status = feed(reader, report->summary, is_whole ? idle : NULL, error);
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
    if (summary_finish(report->summary, error) < 0)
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
    report->summary = summary_create(&(struct summary_settings){
        &reading->settings, REPORT_TOP, REPORT_ALIKE, .wants_outliers = true});
    report->idleness = idleness_create(&reading->settings);
    if (reading_visit(reading, gather, report, error) < 0 || watch_run(finish, report, error) < 0)
        return -1;

    g_autofree char *inputs = reading_title(reading);
    g_autofree char *path = g_canonicalize_filename(inputs, NULL);
    g_autofree char *name = g_path_get_basename(path);
    report_page_write(&(struct report_page){given[TITLE] ? given[TITLE] : name, report->host,
                                            report->filters, &reading->stats,
                                            summary_findings(report->summary), report->idleness},
                      output_file_stream(report->file));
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

static void print_csv(const struct reading *reading, const char *path)
{
    static const struct table_column columns[] = {
        {"output", NULL, COLUMN_TEXT},
        {"runs", NULL, COLUMN_COUNT},
        {"filtered_rows", NULL, COLUMN_COUNT},
        {"rejected_rows", NULL, COLUMN_COUNT},
    };
    struct table_rows *table = table_create(columns, G_N_ELEMENTS(columns));
    table_add(table, (union table_value[]){
                         {.text = path},
                         {.number = reading->inputs->runs->len},
                         {.number = (int64_t)reading->stats.filtered},
                         {.number = (int64_t)read_stats_total_rejected(&reading->stats)}});
    table_print_csv(table);
    table_destroy(table);
    read_report_warn(reading);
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
    enum output_format format;
    if (output_format_parse(given[FORMAT], given[JSON], &format, error) < 0 ||
        one_file_check(&(struct one_file){"report", "HTML page", ".html"}, given[OUTPUT], format,
                       arguments->inputs, error) < 0 ||
        per_node_check(&report.shifts, NULL, error) < 0 ||
        reading_parse(&reading, arguments, error) < 0)
        return EXIT_USAGE;
    if (write_page(&report, arguments, error) < 0)
        return report_failure(format == OUTPUT_JSON, error);
    warn_of_systems(&report);

    if (format == OUTPUT_JSON) {
        json_object *document = read_report_document(&reading);
        document_text(document, "output", given[OUTPUT]);
        document_print(document);
    } else if (format == OUTPUT_CSV) {
        print_csv(&reading, given[OUTPUT]);
    } else if (print_is_quiet() || output_file_is_stdout(report.file)) {
        read_report_warn(&reading);
    } else {
        print_line("Wrote %s. It opens in any browser, and needs no other file.", given[OUTPUT]);
        read_report_print(&reading);
    }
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
    .shared = &reading_options,
    .epilogue =
        EXIT_STATUS_HELP("failed: no file was written") "\nExample:\n"
                                                        "  rocm-lttng report job/ -o run.html",
    .run = run,
};
