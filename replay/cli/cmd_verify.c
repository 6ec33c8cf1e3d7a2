#include <inttypes.h>
#include <string.h>

#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/clock/per_node.h"
#include "replay/clock/plan.h"
#include "replay/ctf/ctf_graph.h"
#include "replay/ctf/trace_compare.h"

enum {
    SHOW,
    SHIFT,
    FORMAT,
    JSON,
};

static const struct option_spec options[] = {
    [SHOW] = {"show", 'n', "COUNT", "How many differences to show. Default: 10."},
    [SHIFT] = {"shift", 0, "NS", "The shift that the replay reported. Default: 0."},
    [FORMAT] = FORMAT_OPTION,
    [JSON] = JSON_OPTION,
};

struct verify {
    struct reading reading;
    const char *trace;
    struct per_node shifts;
    struct reader *reader; /* Borrowed: the node's in hand. */
    struct comparison comparison;
};

static int compare(struct ctf *ctf, void *context, struct error *error)
{
    struct verify *verify = context;
    return compare_trace(&verify->comparison, verify->reader, ctf, error);
}

static uint64_t differences(const struct comparison *comparison)
{
    return comparison->missing + comparison->extra + comparison->changed + comparison->losses;
}

static int compare_node(struct reader *reader, void *context, struct error *error)
{
    struct verify *verify = context;
    const struct node *node = reader_node(reader);
    g_autofree char *trace = g_build_filename(
        verify->trace, verify->reading.inputs->nodes->len > 1 ? node->name : NULL, NULL);
    verify->reader = reader;
    struct comparison *comparison = &verify->comparison;
    comparison->shift_ns = 0;
    per_node_get(&verify->shifts, node, &comparison->shift_ns);
    struct comparison before = *comparison;
    unsigned shown = before.shown ? before.shown->len : 0;
    if (ctf_visit(trace, compare, verify, error) < 0)
        return -1;
    if (differences(comparison) == differences(&before) || !comparison->shift_ns ||
        !node->origin.has_two_clocks)
        return 0;

    /* A shift that the replay inferred, unlike one that it was given, moved only one clock's rows.
     */
    before.shown = g_array_set_size(comparison->shown, shown);
    *comparison = before;
    struct clock_plan inferred = {.shift = {SHIFT_recorded, comparison->shift_ns}};
    return clock_plan_apply_shift(&inferred, reader, error) < 0
               ? -1
               : ctf_visit(trace, compare, verify, error);
}

static int compare_all(struct verify *verify, struct error *error)
{
    struct reading *reading = &verify->reading;
    if (reading_open(reading, error) < 0) {
        if (advice_is_trace(*reading->paths))
            error_hint(error, "the inputs come first, and then the trace");
        return -1;
    }
    if (per_node_check(&verify->shifts, reading->inputs->nodes, error) < 0)
        return -1;
    /* A wrong folder is refused before the long load. */
    g_autoptr(GPtrArray) traces = graph_find_traces(verify->trace, error);
    if (!traces) {
        advice_on_missing(verify->trace, error);
        hint_unless_given(error, "the last argument is the folder that replay wrote");
        return -1;
    }
    if (traces->len > 1 && strstr(traces->pdata[0], "/slice-") && !strstr(verify->trace, "slice-"))
        print_warning("slices repeat what crosses their edges: verify one at a time, with the "
                      "--begin and --end that the replay printed");
    g_autofree char *beside = g_build_filename(verify->trace, "..", NULL);
    reading_prefer_temp_dir(reading, beside);
    return reading_visit(reading, compare_node, verify, error);
}

static void print_text(const struct verify *verify)
{
    const struct comparison *comparison = &verify->comparison;
    g_autofree char *title = reading_title(&verify->reading);
    print_line("%s %s %s: %s events are the same in time and in every field", verify->trace,
               differences(comparison) ? "differs from" : "matches", title,
               label_count(comparison->matched).text);
    if (differences(comparison))
        print_line("Missing from the trace: %s. Extra: %s. Changed: %s. Losses of the tracer: %s.",
                   label_count(comparison->missing).text, label_count(comparison->extra).text,
                   label_count(comparison->changed).text, label_count(comparison->losses).text);
    for (unsigned i = 0; i < comparison->shown->len; i++) {
        const struct difference *shown = &g_array_index(comparison->shown, struct difference, i);
        print_line("  %-7s %" PRIu64 " %s %s", shown->kind, shown->time, shown->event,
                   shown->detail);
    }
    (print_is_quiet() ? read_report_warn : read_report_print)(&verify->reading);
}

static struct table_rows *tabulate(const struct comparison *comparison)
{
    static const struct table_column columns[] = {
        {"kind", NULL, COLUMN_TEXT},
        {"time_ns", NULL, COLUMN_ID},
        {"event", NULL, COLUMN_TEXT},
        {"detail", NULL, COLUMN_TEXT},
    };
    struct table_rows *table = table_create(columns, G_N_ELEMENTS(columns));
    for (unsigned i = 0; i < comparison->shown->len; i++) {
        const struct difference *shown = &g_array_index(comparison->shown, struct difference, i);
        table_add(table, (union table_value[]){{.text = shown->kind},
                                               {.number = (int64_t)shown->time},
                                               {.text = shown->event},
                                               {.text = shown->detail}});
    }
    return table;
}

static void print_csv(const struct verify *verify)
{
    struct table_rows *table = tabulate(&verify->comparison);
    table_print_csv(table);
    table_destroy(table);
    read_report_warn(&verify->reading);
}

static void print_json(const struct verify *verify)
{
    const struct comparison *comparison = &verify->comparison;
    json_object *document = read_report_document(&verify->reading);
    document_text(document, "status", differences(comparison) ? "different" : "same");
    document_text(document, "trace", verify->trace);
    document_count(document, "matched", comparison->matched);
    document_count(document, "missing", comparison->missing);
    document_count(document, "extra", comparison->extra);
    document_count(document, "changed", comparison->changed);
    document_count(document, "tracer_losses", comparison->losses);
    struct table_rows *table = tabulate(comparison);
    table_document(table, document, "differences");
    table_destroy(table);
    document_print(document);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    static void (*const printers[])(const struct verify *) = {
        [OUTPUT_TEXT] = print_text, [OUTPUT_JSON] = print_json, [OUTPUT_CSV] = print_csv};
    const char *const *given = arguments->options;
    struct verify verify = {
        .trace = arguments->operands[1],
        .shifts = {"shift", parse_shift, arguments_all(arguments, SHIFT)},
        .comparison.shown_max = 10,
    };
    enum output_format format;
    enum exit_status status;
    if (output_format_parse(given[FORMAT], given[JSON], &format, error) < 0 ||
        option_parse_count("show", given[SHOW], 0, G_MAXINT, &verify.comparison.shown_max, error) <
            0 ||
        per_node_check(&verify.shifts, NULL, error) < 0 ||
        reading_parse(&verify.reading, arguments, error) < 0) {
        status = EXIT_USAGE;
    } else if (compare_all(&verify, error) < 0) {
        error_add(error, "cannot verify %s", verify.trace);
        status = report_failure(format == OUTPUT_JSON, error);
    } else {
        printers[format](&verify);
        status = differences(&verify.comparison) ? EXIT_FAILED
                 : verify.reading.stats.faults   ? EXIT_PARTIAL
                                                 : EXIT_COMPLETE;
    }
    comparison_clear(&verify.comparison);
    reading_clear(&verify.reading);
    return status;
}

const struct command verify_command = {
    .name = "verify",
    .summary = "Compare a trace with its inputs.",
    .operands = {INPUTS_OPERAND, "TRACE"},
    .description =
        "Read a trace back through libbabeltrace2, and compare the time and every field\n"
        "of each event with the inputs. Give the filters that the replay had. Events of\n"
        "other providers are ignored.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .shared = &reading_options,
    .epilogue = "Exit status:\n  0  the trace holds exactly the sound rows\n  1  failed, or the "
                "trace differs\n"
                "  2  wrong usage\n  3  partial: the trace matches, but some files are damaged\n"
                "\nExample:\n  rocm-lttng replay run.db -o trace && rocm-lttng verify run.db trace",
    .run = run,
};
