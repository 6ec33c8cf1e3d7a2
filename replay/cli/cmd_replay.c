#include <math.h>

#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/cli/output_option.h"
#include "replay/lttng/launcher.h"
#include "replay/lttng/replay.h"

enum {
    OUTPUT,
    FORCE,
    EMPTY_OK,
    SPLIT,
    SPLIT_EVERY,
    SHARE,
    START_TIME,
    OFFSET,
    ALIGN_WITH,
    ALLOW_MISMATCH,
    SHIFT,
    SYNC,
    EXPLAIN,
    SESSION,
    CLOCK,
    SPEED,
};

static const struct option_spec options[] = {
    [OUTPUT] = {"output", 'o', "DIR",
                "The folder for the trace.\nDefault: NAME-trace for NAME.db, in this folder."},
    [FORCE] = {"force", 'f', NULL,
               "Replace a trace that rocm-lttng wrote there.\nOther files stay."},
    [EMPTY_OK] = {"empty-ok", 0, NULL, "Succeed, with no trace, if the filters leave nothing."},
    [SPLIT] = {"split", 0, "COUNT", "Write this many slices of time, a trace each."},
    [SPLIT_EVERY] = {"split-every", 0, "TIME", "Write slices of this length, such as 10s."},
    [SHARE] = {"share", 0, "RANK/COUNT",
               "Write only one share of the nodes or slices. \"auto\"\ntakes the rank from srun or "
               "mpirun."},
    [OFFSET] = {"offset", 0, "TIME", "Move the date by this much, such as -1.5ms."},
    [START_TIME] = {"start-time", 0, "TIME",
                    "The wall time of the first event, as in\n2026-03-01T14:30:00.25Z or "
                    "@1772375400.25.\nDefault: inferred, and the report says how."},
    [ALIGN_WITH] = {"align-with", 0, "TRACE",
                    "Take the clock of an LTTng trace that was recorded\nwhile the profiler ran. "
                    "Repeat it for each node."},
    [ALLOW_MISMATCH] = {"allow-mismatch", 0, NULL,
                        "Align even if the hosts differ or the times do not\noverlap."},
    [SHIFT] =
        {"shift", 0, "NS",
         "Add this to every time, in place of the inferred\ndifference between the two clocks."},
    [SYNC] = SYNC_OPTION,
    [EXPLAIN] = {"explain", 0, NULL,
                 "Add events that say why each GPU was idle, whom it\nwaited for, and where the "
                 "steps are."},
    [SESSION] = {"session", 's', "NAME", "Replay into a session that you run, not a folder."},
    [CLOCK] =
        {"clock", 0, "WHICH",
         "With --session: \"now\" starts the run now, and\n\"original\" keeps its true times. "
         "Default: now."},
    [SPEED] =
        {"speed", 0, "FACTOR",
         "With --clock now: 1 keeps the spacing, 0.1 is slow\nmotion, and \"max\" does not wait. "
         "Default: 1."},
};

static int check_combinations(const char *const *given, bool keeps_times, struct error *error)
{
    static const unsigned conflicts[][2] = {
        {SESSION, OUTPUT},     {SESSION, FORCE},         {SESSION, START_TIME},
        {SESSION, ALIGN_WITH}, {ALIGN_WITH, START_TIME}, {ALIGN_WITH, OFFSET},
        {SESSION, OFFSET},     {SESSION, SPLIT},         {SESSION, SPLIT_EVERY},
        {SESSION, SHARE},      {SESSION, EMPTY_OK},      {SPLIT, SPLIT_EVERY},
        {SESSION, SYNC},
    };
    static const unsigned needs[][2] = {
        {CLOCK, SESSION}, {SPEED, SESSION}, {ALLOW_MISMATCH, ALIGN_WITH}};
    for (size_t i = 0; i < G_N_ELEMENTS(conflicts); i++) {
        if (given[conflicts[i][0]] && given[conflicts[i][1]])
            return fail(error, "--%s does not go with --%s", options[conflicts[i][0]].name,
                        options[conflicts[i][1]].name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        if (given[needs[i][0]] && !given[needs[i][1]])
            return fail(error, "--%s needs --%s", options[needs[i][0]].name,
                        options[needs[i][1]].name);
    }
    if (given[SHIFT] && !given[ALIGN_WITH] && !keeps_times)
        return fail(error, "--shift needs --align-with or --clock original");
    return given[SPEED] && keeps_times ? fail(error, "--speed does not go with --clock original")
                                       : 0;
}

static int parse_speed(const char *text, double *speed, struct error *error)
{
    *speed = 0;
    if (g_str_equal(text, "max"))
        return 0;
    char *end;
    *speed = g_ascii_strtod(text, &end);
    if (*end || !isfinite(*speed) || *speed <= 0)
        return fail(error, "--speed needs a number above 0 or \"max\", not \"%s\"", text);
    return 0;
}

static int parse_cut(struct replay *replay, const char *const *given, struct error *error)
{
    if (given[SPLIT_EVERY] && duration_parse(given[SPLIT_EVERY], &replay->cut.every_ns, error) < 0)
        return fail(error, "cannot use --split-every");
    if (given[SPLIT_EVERY] && !replay->cut.every_ns)
        return fail(error, "--split-every needs a duration above 0");
    if (given[SHARE] && share_parse(given[SHARE], &replay->share, &replay->shares, error) < 0)
        return -1;
    return option_parse_count("split", given[SPLIT], 1, SLICES_MAX, &replay->cut.count, error);
}

static int parse(struct replay *replay, const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    replay->session = given[SESSION];
    replay->align_with = arguments_all(arguments, ALIGN_WITH);
    replay->clock_options = (struct clock_options){
        .given = {[CLOCK_OPTION_start_time] = arguments_all(arguments, START_TIME),
                  [CLOCK_OPTION_shift] = arguments_all(arguments, SHIFT),
                  [CLOCK_OPTION_offset] = arguments_all(arguments, OFFSET)},
        .allows_mismatch = given[ALLOW_MISMATCH],
    };
    replay->syncs = given[SYNC];
    replay->explains = given[EXPLAIN] ? EXPLAIN_ALWAYS : EXPLAIN_NEVER;
    replay->force = given[FORCE];
    /* A filter may well leave nothing for one share. */
    replay->allows_empty = given[EMPTY_OK] || given[SHARE];
    replay->keeps_times = g_strcmp0(given[CLOCK], "original") == 0;
    if (given[CLOCK] && !replay->keeps_times && !g_str_equal(given[CLOCK], "now"))
        return fail(error, "--clock is \"now\" or \"original\", not \"%s\"", given[CLOCK]);
    if (clock_options_check(&replay->clock_options, NULL, error) < 0 ||
        parse_cut(replay, given, error) < 0 ||
        parse_speed(given[SPEED] ? given[SPEED] : "1", &replay->pacer.speed, error) < 0 ||
        input_options_parse(&replay->driver, arguments, error) < 0)
        return -1;
    return check_combinations(given, replay->keeps_times, error);
}

static void warn_of_output(const char *given, const struct replay *replay)
{
    const char *likely_output = path_of_likely_output(replay->driver.paths);
    if (likely_output && !given && !replay->session)
        print_warning("%s is taken for an input; to name the output, write -o %s", likely_output,
                      likely_output);
    if (g_strcmp0(given, "-") == 0)
        print_warning("a trace cannot go to standard output, so it goes to a folder named -");
}

static enum exit_status replay_and_report(struct replay *replay, const struct arguments *arguments,
                                          struct error *error)
{
    if (open_inputs(&replay->driver, error) < 0)
        return EXIT_FAILED;
    warn_of_output(arguments->options[OUTPUT], replay);
    if (replay_run(replay, error) < 0) {
        g_autofree char *title = driver_title(&replay->driver);
        for (const char *const *trace = replay->align_with; *trace; trace++)
            if (!strchr(*trace, '='))
                hint_about_missing_path(*trace, error);
        if (!replay->session && g_file_test(replay->output, G_FILE_TEST_IS_REGULAR))
            hint_unless_given(error, "choose another folder with -o");
        error_add(error, "cannot replay %s", title);
        return EXIT_FAILED;
    }
    replay_write_result(replay, arguments->result);
    if (!replay->discarded)
        return input_exit_status(&replay->driver);
    error_add(error, "the tracer discarded %s events", label_count(replay->discarded).text);
    error_hint(error, "use channels that block, as create-session.sh makes, or a lower --speed");
    return EXIT_FAILED;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    g_autofree char *output = given[OUTPUT] ? g_strdup(given[OUTPUT])
                                            : default_output_folder(arguments->inputs, "-trace");
    struct replay replay = {.output = output, .began_us = g_get_monotonic_time()};
    enum exit_status status = parse(&replay, arguments, error) < 0
                                  ? EXIT_USAGE
                                  : replay_and_report(&replay, arguments, error);
    replay_clear(&replay);
    return status;
}

const struct command replay_command = {
    .name = "replay",
    .summary = "Make an LTTng trace from a profiler's output.",
    .operands = {INPUTS_OPERAND},
    .description =
        "Replay files, folders and packages from ROCm's profilers into LTTng traces: every\n"
        "row at its own nanosecond, a channel for each category, and a trace for each node.\n"
        "Without --session it runs its own session daemon, and needs no privilege and no\n"
        "set-up. --start-time, --offset, --shift and --align-with also take HOST=VALUE.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .output = PRINTS_WORK_REPORT,
    .shared = &input_options,
    .exit_statuses = EXIT_STATUS_HELP("failed: no trace was made, or a session discarded events"),
    .epilogue = "Examples:\n"
                "  rocm-lttng replay run.db -o trace && babeltrace2 trace\n"
                "  rocm-lttng replay run.db --align-with system -o gpu && babeltrace2 system gpu\n"
                "  rocm-lttng replay job/ --category gpu,marker --split-every 10s -o slices",
    .run = run,
};
