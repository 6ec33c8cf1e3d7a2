#include <string.h>

#include "replay/cli/wall_time.h"
#include "replay/cli/watch.h"
#include "replay/commands/commands.h"
#include "replay/commands/replay_report.h"
#include "replay/input/reader.h"
#include "replay/session/output.h"
#include "replay/session/session.h"

enum {
    OUTPUT,
    FORCE,
    START_TIME,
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
    [TEMP_DIR] = TEMP_DIR_OPTION("beside the output"),
    [JSON] = JSON_OPTION,
};

struct replay {
    const struct arguments *arguments;
    int64_t start_unix_ns;
    const char *temp_dir;
    struct progress *progress;
    struct reader *reader; /* Owned. */
    struct output output;
    struct session *session; /* Owned. */
    struct emitter emitter;
    struct replay_report report;
};

static int load(void *context, struct error *error)
{
    struct replay *replay = context;
    return reader_load(replay->reader, replay->temp_dir, replay->progress, error);
}

/* The daemons start while the input is read. */
static int load_and_prepare(struct replay *replay, struct error *error)
{
    struct job *loading = job_start(load, replay, error);
    if (!loading)
        return -1;
    if (session_prepare(replay->session, error) == 0)
        return watch_job(loading, NULL, NULL, error);
    progress_cancel(replay->progress);
    job_finish(loading, NULL);
    return -1;
}

static int start_session(struct replay *replay, struct error *error)
{
    struct replay_report *report = &replay->report;
    const struct origin *origin = reader_origin(replay->reader);
    report->hostname = session_hostname(replay->session);
    report->census = reader_census(replay->reader);
    report->first_ns = reader_first_ns(replay->reader);
    report->last_ns = reader_last_ns(replay->reader);
    if (!replay->arguments->options[START_TIME])
        report->anchor = anchor_infer(origin, report->first_ns, report->last_ns);
    else if (anchor_at(&report->anchor, replay->start_unix_ns, origin, report->first_ns,
                       report->last_ns, error) < 0)
        return -1;
    return session_start(replay->session, &report->anchor, report->first_ns, report->census->events,
                         &replay->emitter, error);
}

static int fire_events(void *context, struct error *error)
{
    struct replay *replay = context;
    const struct event *event;
    unsigned long steps = 0;
    int status;
    while ((status = reader_next(replay->reader, &event, error)) > 0) {
        if (!emitter_fire(&replay->emitter, event))
            return fail(error, "lttng-sessiond has died or is not recording %s",
                        event_classes[event->type].name);
        if (progress_step(replay->progress, &steps, error) < 0)
            return -1;
    }
    return status;
}

static int check_session(void *context, struct error *error)
{
    return session_check(context, error);
}

static int play(struct replay *replay, struct error *error)
{
    progress_begin(replay->progress, "replaying", census_total_events(replay->report.census));
    struct job *firing = job_start(fire_events, replay, error);
    return firing ? watch_job(firing, check_session, replay->session, error) : -1;
}

static int make_trace(struct replay *replay, struct error *error)
{
    const char *const *given = replay->arguments->options;
    replay->reader = reader_open(replay->report.input, error);
    if (!replay->reader ||
        output_open(&replay->output, replay->report.output, given[FORCE] != NULL, error) < 0)
        return -1;
    replay->temp_dir = choose_temp_dir(given[TEMP_DIR], replay->output.staging, error);
    if (!replay->temp_dir)
        return -1;
    replay->session =
        session_open(replay->output.staging, reader_origin(replay->reader)->hostname, error);
    if (!replay->session || load_and_prepare(replay, error) < 0 ||
        start_session(replay, error) < 0 || play(replay, error) < 0 ||
        session_finish(replay->session, &replay->report.discarded, error) < 0 ||
        progress_advance(replay->progress, 0, error) < 0)
        return -1;
    return output_publish(&replay->output, error);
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
    struct replay replay = {.arguments = arguments, .report = {.input = input, .output = output}};
    if (given[START_TIME] && wall_time_parse(given[START_TIME], &replay.start_unix_ns, error) < 0) {
        error_add(error, "cannot use --start-time");
        return EXIT_USAGE;
    }

    replay.progress = watch_begin();
    int result = make_trace(&replay, error);
    session_close(replay.session);
    output_close(&replay.output);

    enum exit_status status;
    if (result < 0) {
        error_add(error, "cannot replay %s", input);
        status = report_failure(given[JSON], error);
    } else {
        replay.report.elapsed_ns = (uint64_t)(g_get_monotonic_time() - began_us) * 1000;
        (given[JSON] ? replay_report_print_json : replay_report_print)(&replay.report);
        status = census_total_rejected(replay.report.census) ? EXIT_PARTIAL : EXIT_COMPLETE;
    }
    reader_close(replay.reader);
    return status;
}

const struct command replay_command = {
    .name = "replay",
    .summary = "Make an LTTng trace from a database.",
    .operands = {"DATABASE"},
    .description = "Replay a rocpd database, from rocprofv3 or rocprofiler-systems, into an LTTng\n"
                   "trace: every row at its own nanosecond, and a channel for each category. The\n"
                   "replay runs its own session daemon, and needs no privilege and no set-up.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .epilogue = "Exit status: 0 every row is in the trace; 3 the trace was made, but some rows\n"
                "were rejected; 1 no trace was made; 2 wrong usage.\n\n"
                "Example:\n  rocm-lttng replay run_results.db -o trace && babeltrace2 trace",
    .run = run,
};
