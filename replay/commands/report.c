#include "replay/base/new_file.h"
#include "replay/cli/print.h"
#include "replay/cli/watch.h"
#include "replay/output/report/page.h"

#include "replay/clock/per_node.h"
#include "replay/commands/commands.h"
#include "replay/commands/idle.h"

enum {
    OUTPUT,
    FORCE,
    TITLE,
    SYSTEM,
    SHIFT,
    ALLOW_MISMATCH,
    JSON,
};

static const struct option_spec options[] = {
    [OUTPUT] = {"output", 'o', "FILE", "The page to write, or - for standard output."},
    [FORCE] = {"force", 'f', NULL, "Replace the file if it exists."},
    [TITLE] = {"title", 0, "TEXT", "The page's heading. Default: the input's name."},
    [SYSTEM] = {"system", 0, "TRACE", "An LTTng kernel trace of the run, as for idle."},
    [SHIFT] = {"shift", 0, "NS", "As for idle: the trace's times less the inputs'."},
    [ALLOW_MISMATCH] = {"allow-mismatch", 0, NULL,
                        "As for idle: use a trace that seems unrelated."},
    [JSON] = {"json", 0, NULL, "Print the account of the inputs as JSON."},
};

/* All is owned, but the reading. */
struct report {
    struct reading *reading;
    const char *host; /* Borrowed: the latest node's. */
    char *filters;
    struct idle_systems systems;
    struct per_node shifts;
    unsigned nodes_without_system, unused_systems;
    struct new_file *file;
    struct summary *summary;
    struct idleness *idleness;
};

static void report_clear(struct report *report)
{
    idleness_destroy(report->idleness);
    summary_destroy(report->summary);
    idle_systems_clear(&report->systems);
    new_file_close(report->file);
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
        progress_begin(settings.progress, "working", census_total_events(reader_census(reader)));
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
    bool is_whole = !reader_census(reader)->filtered;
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
                                            report->filters, &reading->census,
                                            summary_findings(report->summary), report->idleness},
                      new_file_stream(report->file));
    return new_file_commit(report->file, error);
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

static int check_output(const char *const *given, struct error *error)
{
    if (!given[OUTPUT])
        return fail(error, "report needs -o FILE, or -o - for standard output");
    if (given[JSON] &&
        (g_str_equal(given[OUTPUT], "-") || g_str_equal(given[OUTPUT], "/dev/stdout")))
        return fail(error, "the page and --json cannot both go to standard output");
    return 0;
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
    if (check_output(given, error) < 0 || per_node_check(&report.shifts, NULL, error) < 0 ||
        reading_parse(&reading, arguments, error) < 0)
        return EXIT_USAGE;
    if (write_page(&report, arguments, error) < 0)
        return report_failure(given[JSON], error);
    warn_of_systems(&report);

    if (given[JSON]) {
        json_object *document = account_document(&reading);
        document_text(document, "output", given[OUTPUT]);
        document_print(document);
    } else if (print_is_quiet() || new_file_is_stdout(report.file)) {
        account_warn(&reading);
    } else {
        print_line("Wrote %s. It opens in any browser, and needs no other file.", given[OUTPUT]);
        account_print(&reading);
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
    .epilogue = "Exit status: 0 every row counts; 3 some rows or files were rejected;\n"
                "1 there is no page; 2 wrong usage.",
    .run = run,
};
