#include "replay/base/print.h"
#include "replay/base/progress_display.h"
#include "replay/cli/commands.h"
#include "replay/ctf/ctf_graph.h"
#include "replay/ctf/verify.h"

enum {
    SHOW,
    SHIFT,
    SYNC,
    SYSTEM,
};

static const struct option_spec options[] = {
    [SHOW] = {"show", 'n', "COUNT", "How many differences to show. Default: 10."},
    [SHIFT] = {"shift", 0, "NS", "The shift that the replay reported. Default: 0."},
    [SYNC] = {"sync", 0, NULL, "The replay had --sync."},
    [SYSTEM] = {"system", 0, "TRACE",
                "The system trace that a replay with --explain was\naligned with. Default: the one "
                "that record made."},
};

static int compare_all(struct verify *verify, struct error *error)
{
    struct driver *driver = &verify->driver;
    if (open_inputs(driver, error) < 0) {
        if (path_is_trace(*driver->paths))
            error_hint(error, "the inputs come first, and then the trace");
        return -1;
    }
    if (clock_options_check(&verify->clock_options, driver->inputs->nodes, error) < 0)
        return -1;
    /* A wrong folder is refused before the long load. */
    g_autoptr(GPtrArray) traces = graph_find_traces(verify->trace, error);
    if (!traces) {
        hint_about_missing_path(verify->trace, error);
        hint_unless_given(error, "the last argument is the folder that replay wrote");
        return -1;
    }
    if (traces->len > 1 && strstr(traces->pdata[0], "/slice-") && !strstr(verify->trace, "slice-"))
        print_warning("slices repeat what crosses their edges: verify one at a time, with the "
                      "--begin and --end that the replay printed");
    g_autofree char *beside = g_build_filename(verify->trace, "..", NULL);
    driver_prefer_temp_dir(driver, beside);
    if (watch_run(verify_prepare, verify, error) < 0)
        return -1;
    struct analysis analysis = verify_analysis(verify);
    return run_analyses(driver, &analysis, 1, error);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct verify verify __attribute__((cleanup(verify_clear))) = {
        .trace = arguments->operands[1],
        .clock_options.given[CLOCK_OPTION_shift] = arguments_all(arguments, SHIFT),
        .shown_max = 10,
        .syncs = arguments->options[SYNC],
        .systems = arguments_all(arguments, SYSTEM),
    };
    if (option_parse_count("show", arguments->options[SHOW], 0, G_MAXINT, &verify.shown_max,
                           error) < 0 ||
        clock_options_check(&verify.clock_options, NULL, error) < 0 ||
        input_options_parse(&verify.driver, arguments, error) < 0)
        return EXIT_USAGE;
    if (compare_all(&verify, error) < 0) {
        error_add(error, "cannot verify %s", verify.trace);
        return EXIT_FAILED;
    }
    verify_write_result(&verify, arguments->result);
    if (verify_differences(&verify))
        return EXIT_FAILED;
    return verify.driver.stats.faults ? EXIT_PARTIAL : EXIT_COMPLETE;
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
    .output = PRINTS_RESULT,
    .shared = &input_options,
    .exit_statuses = "  0  the trace holds exactly the sound rows\n"
                     "  1  failed, or the trace differs\n"
                     "  2  wrong usage\n"
                     "  3  partial: the trace matches, but some files are damaged\n",
    .epilogue = "Example:\n"
                "  rocm-lttng replay run.db -o trace && rocm-lttng verify run.db trace",
    .run = run,
};
