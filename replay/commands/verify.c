#include <inttypes.h>

#include "replay/cli/print.h"
#include "replay/cli/watch.h"
#include "replay/commands/commands.h"
#include "replay/trace/compare.h"

enum {
    SHOW,
    SHIFT,
    TEMP_DIR,
    JSON,
};

static const struct option_spec options[] = {
    [SHOW] = {"show", 'n', "COUNT", "How many differences to show. Default: 10."},
    [SHIFT] = {"shift", 0, "NS", "The shift that the replay reported. Default: 0."},
    [TEMP_DIR] = TEMP_DIR_OPTION("beside the trace, else $TMPDIR"),
    [JSON] = JSON_OPTION,
};

struct verify {
    const char *input, *trace, *temp_dir;
    struct progress *progress;
    struct reader *reader; /* Owned. */
    struct comparison comparison;
};

/* The database is loaded only now, so that a wrong trace is refused at once. */
static int load_and_compare(struct ctf *ctf, void *context, struct error *error)
{
    struct verify *verify = context;
    if (reader_load(verify->reader, verify->temp_dir, verify->progress, error) < 0)
        return fail(error, "cannot read %s", verify->input);
    return compare_trace(&verify->comparison, verify->reader, ctf, verify->progress, error);
}

static int compare(void *context, struct error *error)
{
    struct verify *verify = context;
    verify->reader = reader_open(verify->input, error);
    if (!verify->reader)
        return fail(error, "cannot read %s", verify->input);
    return ctf_visit(verify->trace, load_and_compare, verify, error);
}

static bool differs(const struct comparison *comparison)
{
    return comparison->missing || comparison->extra || comparison->changed || comparison->losses;
}

static void print_text(const struct verify *verify)
{
    const struct comparison *comparison = &verify->comparison;
    print_line("%s %s %s: %s events are the same in time and in every field", verify->trace,
               differs(comparison) ? "differs from" : "matches", verify->input,
               label_count(comparison->matched).text);
    if (differs(comparison))
        print_line("Missing from the trace: %s. Extra: %s. Changed: %s. Losses of the tracer: %s.",
                   label_count(comparison->missing).text, label_count(comparison->extra).text,
                   label_count(comparison->changed).text, label_count(comparison->losses).text);
    for (unsigned i = 0; i < comparison->shown->len; i++) {
        const struct difference *shown = &g_array_index(comparison->shown, struct difference, i);
        print_line("  %-7s %" PRIu64 " %s %s", shown->kind, shown->time, shown->event,
                   shown->detail);
    }
    print_account(reader_census(verify->reader));
}

static void print_json(const struct verify *verify)
{
    const struct comparison *comparison = &verify->comparison;
    json_object *document = json_object_new_object();
    document_text(document, "status", differs(comparison) ? "different" : "same");
    document_text(document, "input", verify->input);
    document_text(document, "trace", verify->trace);
    document_count(document, "matched", comparison->matched);
    document_count(document, "missing", comparison->missing);
    document_count(document, "extra", comparison->extra);
    document_count(document, "changed", comparison->changed);
    document_count(document, "tracer_losses", comparison->losses);
    json_object *list = document_array(document, "differences");
    for (unsigned i = 0; i < comparison->shown->len; i++) {
        const struct difference *shown = &g_array_index(comparison->shown, struct difference, i);
        json_object *entry = document_element(list);
        document_text(entry, "kind", shown->kind);
        document_count(entry, "time_ns", shown->time);
        document_text(entry, "event", shown->event);
        document_text(entry, "detail", shown->detail);
    }
    document_account(document, reader_census(verify->reader));
    document_print(document);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    guint64 shown_max = 10;
    if (given[SHOW] &&
        !g_ascii_string_to_unsigned(given[SHOW], 10, 0, G_MAXINT, &shown_max, NULL)) {
        error_add(error, "--show needs a whole number, not \"%s\"", given[SHOW]);
        return EXIT_USAGE;
    }
    struct verify verify = {
        .input = arguments->operands[0],
        .trace = arguments->operands[1],
        .progress = watch_begin(),
        .comparison.shown_max = (unsigned)shown_max,
    };
    if (parse_shift(given[SHIFT], &verify.comparison.shift_ns, error) < 0)
        return EXIT_USAGE;
    g_autofree char *beside = g_build_filename(verify.trace, "..", NULL);
    verify.temp_dir = choose_temp_dir(given[TEMP_DIR], beside, error);

    enum exit_status status;
    if (!verify.temp_dir || watch_run(compare, &verify, error) < 0) {
        error_add(error, "cannot verify %s", verify.trace);
        status = report_failure(given[JSON], error);
    } else {
        (given[JSON] ? print_json : print_text)(&verify);
        status = differs(&verify.comparison) ? EXIT_FAILED : EXIT_COMPLETE;
    }
    comparison_clear(&verify.comparison);
    reader_close(verify.reader);
    return status;
}

const struct command verify_command = {
    .name = "verify",
    .summary = "Compare a trace with its database.",
    .operands = {"DATABASE", "TRACE"},
    .description =
        "Read a trace back through libbabeltrace2, and compare the time and every field\n"
        "of each event with the database. Events of other providers are ignored.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .epilogue = "Exit status: 0 the trace holds exactly the sound rows; 1 it differs, or one of\n"
                "the two cannot be read; 2 wrong usage.",
    .run = run,
};
