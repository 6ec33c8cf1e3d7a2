#include "replay/base/output_file.h"
#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/cli/output_option.h"
#include "replay/clock/wall_time.h"
#include "replay/render/export/trace_events.h"
#include "replay/render/table.h"

enum {
    OUTPUT,
    FORCE,
    KERNEL_NAMES,
    BY_PROCESS,
    FORMAT,
    JSON,
};

static const struct option_spec options[] = {
    [OUTPUT] = OUTPUT_FILE_OPTION,
    [FORCE] = FORCE_FILE_OPTION,
    [KERNEL_NAMES] = {"kernel-names", 'k', NULL,
                      "Show the kernel's name in place of the launch call's."},
    [BY_PROCESS] = {"by-process", 'p', NULL, "Group the tracks by process, not by domain."},
    [FORMAT] = REPORT_FORMAT_OPTION,
    [JSON] = JSON_OPTION,
};

struct export
{
    const char *path;
    enum output_format format;
    struct output_file *file;    /* Owned. */
    struct trace_events *writer; /* Owned. */
};

static int add_node(struct reader *reader, void *writer, struct error *error)
{
    return trace_events_add(writer, reader, error);
}

static int write_file(struct export *export, struct reading *reading, const char *const *given,
                      struct error *error)
{
    export->file = reading_open_with_output(reading, export->path, given[FORCE], error);
    if (!export->file)
        return -1;
    struct export_wish wish = {given[KERNEL_NAMES], given[BY_PROCESS],
                               reading->inputs->nodes->len > 1};
    export->writer =
        trace_events_open(output_file_stream(export->file),
                          output_file_is_stdout(export->file) ? "to standard output" : export->path,
                          &wish, &reading->settings);
    if (reading_visit(reading, add_node, export->writer, error) < 0 ||
        trace_events_finish(export->writer, error) < 0)
        return -1;
    return output_file_commit(export->file, error);
}

static struct table_rows *tabulate(const GArray *tallies)
{
    static const struct table_column columns[] = {
        {"node", "Node", COLUMN_TEXT},          {"slices", "Slices", COLUMN_COUNT},
        {"instants", "Instants", COLUMN_COUNT}, {"counter_values", "Counter values", COLUMN_COUNT},
        {"arrows", "Arrows", COLUMN_COUNT},     {"started_before_launch", NULL, COLUMN_COUNT},
        {"zero_ns", "Time 0 (ns)", COLUMN_ID},  {"date", NULL, COLUMN_TEXT},
        {"date_basis", NULL, COLUMN_TEXT},
    };
    struct table_rows *table = table_create(columns, G_N_ELEMENTS(columns));
    for (unsigned i = 0; i < tallies->len; i++) {
        const struct export_tally *tally = &g_array_index(tallies, struct export_tally, i);
        struct label date = wall_time_label((int64_t)tally->zero_ns + tally->anchor.offset_ns);
        table_add(table, (union table_value[]){{.text = tally->node->name},
                                               {.number = (int64_t)tally->slices},
                                               {.number = (int64_t)tally->instants},
                                               {.number = (int64_t)tally->counter_values},
                                               {.number = (int64_t)tally->arrows.drawn},
                                               {.number = (int64_t)tally->arrows.too_early},
                                               {.number = (int64_t)tally->zero_ns},
                                               {.text = date.text},
                                               {.text = anchor_wordings[tally->anchor.basis].key}});
    }
    return table;
}

static void warn(const GArray *tallies)
{
    uint64_t too_early = 0;
    for (unsigned i = 0; i < tallies->len; i++)
        too_early += g_array_index(tallies, struct export_tally, i).arrows.too_early;
    if (too_early)
        print_warning("kernels and copies that start no later than their launch have no arrow: %s",
                      label_count(too_early).text);
    if (tallies->len > 1)
        print_warning("the %s nodes share no clock: each starts at 0, so compare no times between "
                      "them",
                      label_count(tallies->len).text);
}

static void report(const struct export *export, const struct reading *reading)
{
    const GArray *tallies = trace_events_tallies(export->writer);
    struct table_rows *table = tabulate(tallies);
    warn(tallies);
    if (export->format == OUTPUT_JSON) {
        json_object *document = read_report_document(reading);
        document_text(document, "output", export->path);
        table_document(table, document, "nodes");
        document_print(document);
    } else if (export->format == OUTPUT_CSV) {
        table_print_csv(table);
        read_report_warn(reading);
    } else if (print_is_quiet() || output_file_is_stdout(export->file)) {
        read_report_warn(reading);
    } else {
        print_line("Wrote %s. Open it in Perfetto or chrome://tracing.", export->path);
        table_print_text(table);
        read_report_print(reading);
    }
    table_destroy(table);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    SCOPED_READING(reading);
    struct export export = {.path = given[OUTPUT]};
    if (output_format_parse(given[FORMAT], given[JSON], &export.format, error) < 0 ||
        one_file_check(&(struct one_file){"export", "Trace Event JSON", ".json"}, export.path,
                       export.format, arguments->inputs, error) < 0 ||
        reading_parse(&reading, arguments, error) < 0)
        return EXIT_USAGE;
    bool is_written = write_file(&export, &reading, given, error) == 0;
    if (is_written)
        report(&export, &reading);
    trace_events_close(export.writer);
    output_file_close(export.file);
    return is_written ? reading_status(&reading)
                      : report_failure(export.format == OUTPUT_JSON, error);
}

const struct command export_command = {
    .name = "export",
    .summary = "Write Trace Event JSON for Perfetto and chrome://tracing.",
    .operands = {INPUTS_OPERAND},
    .description =
        "Write the calls, kernels, copies and counters as Trace Event JSON, exact to the\n"
        "nanosecond, with an arrow from each launch to its work. It needs no daemon.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .shared = &reading_options,
    .epilogue = EXIT_STATUS_HELP(
        "failed: no file was written") "\nExample:\n"
                                       "  rocm-lttng export job/ --begin 25% --end 30% -o run.json",
    .run = run,
};
