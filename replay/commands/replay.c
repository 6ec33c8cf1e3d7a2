#include "replay/commands/replay.h"

#include <math.h>
#include <string.h>

#include "replay/cli/wall_time.h"
#include "replay/cli/watch.h"
#include "replay/commands/commands.h"

enum {
    OUTPUT,
    FORCE,
    START_TIME,
    ALIGN_WITH,
    ALLOW_MISMATCH,
    SHIFT,
    SESSION,
    CLOCK,
    SPEED,
    TEMP_DIR,
    JSON,
};

static const struct option_spec options[] = {
    [OUTPUT] = {"output", 'o', "DIR",
                "The folder for the trace.\nDefault: NAME-trace for NAME.db, in this folder."},
    [FORCE] = {"force", 'f', NULL,
               "Replace a trace that rocm-lttng wrote there.\nOther files stay."},
    [START_TIME] = {"start-time", 0, "TIME",
                    "The wall time of the first event, as in\n2026-03-01T14:30:00.25Z or "
                    "@1772375400.25.\nDefault: inferred, and the report says how."},
    [ALIGN_WITH] = {"align-with", 0, "TRACE",
                    "Take the clock of an LTTng trace that was recorded\nwhile the profiler ran."},
    [ALLOW_MISMATCH] = {"allow-mismatch", 0, NULL,
                        "Align even if the hosts differ or the times do not\noverlap."},
    [SHIFT] =
        {"shift", 0, "NS",
         "Add this to every time, in place of the inferred\ndifference between the two clocks."},
    [SESSION] = {"session", 's', "NAME", "Replay into a session that you run, not a folder."},
    [CLOCK] =
        {"clock", 0, "WHICH",
         "With --session: \"now\" starts the run now, and\n\"original\" keeps its true times. "
         "Default: now."},
    [SPEED] =
        {"speed", 0, "FACTOR",
         "With --clock now: 1 keeps the spacing, 0.1 is slow\nmotion, and \"max\" does not wait. "
         "Default: 1."},
    [TEMP_DIR] = TEMP_DIR_OPTION("beside the output, else $TMPDIR"),
    [JSON] = JSON_OPTION,
};

int replay_load(void *context, struct error *error)
{
    struct replay *replay = context;
    return reader_load(replay->reader, replay->temp_dir, replay->progress, error);
}

int replay_apply_shift(struct replay *replay, struct error *error)
{
    struct replay_report *report = &replay->report;
    /* Rows that are on LTTng's clock already must not move. Only the loaded run shows the shift. */
    if (report->shift.ns && report->shift.basis != SHIFT_given &&
        reader_origin(replay->reader)->has_two_clocks) {
        reader_close(replay->reader);
        replay->reader = reader_open(report->input, error);
        if (!replay->reader)
            return -1;
        reader_set_boottime_lead(replay->reader, -report->shift.ns);
        if (watch_run(replay_load, replay, error) < 0)
            return -1;
    }
    int64_t first_ns;
    int64_t last_ns;
    if (__builtin_add_overflow((int64_t)reader_last_ns(replay->reader), report->shift.ns,
                               &last_ns) ||
        (first_ns = (int64_t)reader_first_ns(replay->reader) + report->shift.ns) <= 0)
        return fail(error, "a shift of %" G_GINT64_FORMAT " ns takes the run off the clock",
                    report->shift.ns);
    report->census = reader_census(replay->reader);
    report->hostname = reader_origin(replay->reader)->hostname;
    report->first_ns = (uint64_t)first_ns;
    report->last_ns = (uint64_t)last_ns;
    return 0;
}

static int check_combinations(const char *const *given, bool keeps_times, struct error *error)
{
    static const unsigned rivals[][2] = {
        {SESSION, OUTPUT},     {SESSION, FORCE},         {SESSION, START_TIME},
        {SESSION, ALIGN_WITH}, {ALIGN_WITH, START_TIME},
    };
    static const unsigned needs[][2] = {
        {CLOCK, SESSION}, {SPEED, SESSION}, {ALLOW_MISMATCH, ALIGN_WITH}};
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++) {
        if (given[rivals[i][0]] && given[rivals[i][1]])
            return fail(error, "--%s does not go with --%s", options[rivals[i][0]].name,
                        options[rivals[i][1]].name);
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

static int parse(struct replay *replay, const char *const *given, struct error *error)
{
    replay->align_with = replay->report.reference = given[ALIGN_WITH];
    replay->report.session = given[SESSION];
    replay->temp_dir = given[TEMP_DIR];
    replay->force = given[FORCE];
    replay->allow_mismatch = given[ALLOW_MISMATCH];
    replay->has_start_time = given[START_TIME];
    replay->keeps_times = g_strcmp0(given[CLOCK], "original") == 0;
    replay->report.shift.basis = given[SHIFT] ? SHIFT_given : SHIFT_none;
    if (given[CLOCK] && !replay->keeps_times && !g_str_equal(given[CLOCK], "now"))
        return fail(error, "--clock is \"now\" or \"original\", not \"%s\"", given[CLOCK]);
    if (given[START_TIME] && wall_time_parse(given[START_TIME], &replay->start_unix_ns, error) < 0)
        return fail(error, "cannot use --start-time");
    if (parse_shift(given[SHIFT], &replay->report.shift.ns, error) < 0 ||
        parse_speed(given[SPEED] ? given[SPEED] : "1", &replay->speed, error) < 0)
        return -1;
    return check_combinations(given, replay->keeps_times, error);
}

static char *default_output(const char *input)
{
    g_autofree char *name = g_path_get_basename(input);
    char *extension = strrchr(name, '.');
    if (extension && extension != name)
        *extension = '\0';
    return g_strconcat(name, "-trace", NULL);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    gint64 began_us = g_get_monotonic_time();
    const char *const *given = arguments->options;
    const char *input = arguments->operands[0];
    g_autofree char *output = given[OUTPUT] ? g_strdup(given[OUTPUT]) : default_output(input);
    struct replay replay = {.report = {.input = input, .output = output}};
    if (parse(&replay, given, error) < 0)
        return EXIT_USAGE;

    replay.progress = watch_begin();
    replay.reader = reader_open(input, error);
    enum exit_status status = EXIT_FAILED;
    if (!replay.reader ||
        (given[SESSION] ? replay_into_session : replay_into_folder)(&replay, error) < 0) {
        error_add(error, "cannot replay %s", input);
        report_failure(given[JSON], error);
    } else {
        replay.report.elapsed_ns = (uint64_t)(g_get_monotonic_time() - began_us) * 1000;
        (given[JSON] ? replay_report_print_json : replay_report_print)(&replay.report);
        if (replay.report.discarded) {
            error_add(error, "the tracer discarded %s events",
                      label_count(replay.report.discarded).text);
            error_hint(error,
                       "use channels that block, as create-session.sh makes, or a lower --speed");
        } else {
            status = census_total_rejected(replay.report.census) ? EXIT_PARTIAL : EXIT_COMPLETE;
        }
    }
    reader_close(replay.reader);
    return status;
}

const struct command replay_command = {
    .name = "replay",
    .summary = "Make an LTTng trace from a database.",
    .operands = {"DATABASE"},
    .description =
        "Replay a rocpd database, from rocprofv3 or rocprofiler-systems, into an LTTng\n"
        "trace: every row at its own nanosecond, and a channel for each category. Without\n"
        "--session it runs its own session daemon, and needs no privilege and no set-up.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .epilogue =
        "Exit status: 0 every row is in the trace; 3 the trace was made, but some rows\n"
        "were rejected; 1 no trace was made, or a session discarded events; 2 wrong usage.\n\n"
        "Examples:\n  rocm-lttng replay run.db -o trace && babeltrace2 trace\n"
        "  rocm-lttng replay run.db --align-with system -o gpu && babeltrace2 system gpu",
    .run = run,
};
