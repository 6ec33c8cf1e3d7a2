#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/cli/output_option.h"
#include "replay/viewer/view.h"

enum {
    OUTPUT,
    FORCE,
    WITH,
    NO_START,
    SYNC,
    OPEN_SYSTEM,
    SYSTEM,
};

static const struct option_spec options[] = {
    [OUTPUT] = {"output", 'o', "DIR",
                "The folder for the workspace.\nDefault: NAME-view for NAME.db, in this folder."},
    [FORCE] = {"force", 'f', NULL, "Replace a workspace that view made there."},
    [WITH] = {"with", 0, "PROGRAM", "Trace Compass's program. Default: tracecompass."},
    [NO_START] = {"no-start", 0, NULL, "Only prepare the workspace."},
    [SYNC] = SYNC_OPTION,
    [OPEN_SYSTEM] = {"open-system", 0, NULL,
                     "Also open the system traces, for Trace Compass's\nown views of the kernel."},
    SYSTEM_OPTIONS(SYSTEM),
};

/* The inputs are opened first, so that a mistyped one does not cost an earlier workspace. */
static int make_workspace(struct workspace *workspace, struct replay *replay, const char *output,
                          const struct arguments *arguments, struct error *error)
{
    struct driver *driver = &replay->driver;
    bool is_trace = view_is_trace(arguments->inputs[0]);
    if ((!is_trace && open_inputs(driver, error) < 0) ||
        workspace_create(workspace, output, arguments->options[FORCE], arguments->inputs, error) <
            0)
        return -1;

    for (const char *const *path = arguments->inputs; is_trace && *path; path++) {
        if (view_add_traces(workspace, *path, true, error) < 0)
            return -1;
    }
    if (!is_trace) {
        replay->clock_options = driver->clock_options;
        if (driver->inputs->nodes->len > 1 && !replay->syncs)
            print_warning("each node keeps its own clock; --sync puts all on one");
        if (view_add_profiles(workspace, replay, arguments_all(arguments, SYSTEM),
                              arguments->options[OPEN_SYSTEM], error) < 0)
            return -1;
    }
    return workspace_finish(workspace, error);
}

static int check_inputs(const struct replay *replay, const struct arguments *arguments,
                        struct error *error)
{
    bool is_trace = view_is_trace(arguments->inputs[0]);
    for (const char *const *path = arguments->inputs + 1; *path; path++) {
        if (view_is_trace(*path) != is_trace) {
            error_hint(error,
                       "give the profiler's files as inputs, and a system trace with --system");
            return fail(error, "%s is a trace, and %s is not",
                        is_trace ? arguments->inputs[0] : *path,
                        is_trace ? *path : arguments->inputs[0]);
        }
    }
    if (is_trace &&
        (replay->syncs || replay->driver.filter.drops_rows || arguments->options[SYSTEM]))
        return fail(error,
                    "filters, --sync and --system need the profiler's files, and %s is a trace",
                    arguments->inputs[0]);
    return 0;
}

/* Returns why Trace Compass cannot be started, or NULL. */
static const char *find_obstacle(const char *program, const struct arguments *arguments)
{
    const char *x11 = g_getenv("DISPLAY"), *wayland = g_getenv("WAYLAND_DISPLAY");
    if (arguments->options[NO_START])
        return "--no-start was given";
    if (!(x11 && *x11) && !(wayland && *wayland))
        return "there is no display";
    return program ? NULL : "tracecompass is not on the PATH; --with names it";
}

static enum exit_status view(struct workspace *workspace, struct replay *replay, const char *output,
                             const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    g_autofree char *program = g_find_program_in_path(given[WITH] ? given[WITH] : "tracecompass");
    if (given[WITH] && !program) {
        error_add(error, "cannot use --with: %s is not a program", given[WITH]);
        return EXIT_FAILED;
    }
    bool is_ready = !arguments->inputs[1] && workspace_exists(arguments->inputs[0]);
    int status = is_ready ? workspace_read(workspace, arguments->inputs[0], error)
                          : make_workspace(workspace, replay, output, arguments, error);
    if (status < 0)
        return EXIT_FAILED;

    const char *obstacle = find_obstacle(program, arguments);
    if (replay->driver.inputs)
        read_report_begin(arguments->result, &replay->driver, NULL);
    else
        result_status(arguments->result, "complete");
    view_write_result(arguments->result, workspace, obstacle);
    if (replay->driver.inputs)
        read_report_end(arguments->result, &replay->driver, false);
    if (!obstacle && view_start(workspace->path, program, error) < 0)
        return EXIT_FAILED;
    return input_exit_status(&replay->driver);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    g_autofree char *output =
        given[OUTPUT] ? g_strdup(given[OUTPUT]) : default_output_folder(arguments->inputs, "-view");
    struct replay replay = {.syncs = given[SYNC], .began_us = g_get_monotonic_time()};
    struct workspace workspace = {0};
    bool is_wrong = input_options_parse(&replay.driver, arguments, error) < 0 ||
                    system_options_parse(&replay.driver, arguments, SYSTEM, error) < 0 ||
                    check_inputs(&replay, arguments, error) < 0;
    enum exit_status status =
        is_wrong ? EXIT_USAGE : view(&workspace, &replay, output, arguments, error);
    replay_clear(&replay);
    workspace_clear(&workspace);
    return status;
}

const struct command view_command = {
    .name = "view",
    .summary = "Show a run and its diagnoses in Trace Compass.",
    .operands = {INPUTS_OPERAND},
    .description =
        "Take a profiler's files, a recorded folder or traces, replay them if needed, and start\n"
        "Trace Compass on one timeline of threads, Linux states, kernels and the causes of idle\n"
        "time. It makes a workspace of its own, which can be copied to another machine.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .output = PRINTS_WORK_REPORT,
    .shared = &input_options,
    .exit_statuses = EXIT_STATUS_HELP("failed"),
    .epilogue = "Examples:\n"
                "  rocm-lttng view run\n"
                "  rocm-lttng view job/ --sync --steps 10-12 --with ~/trace-compass/tracecompass",
    .run = run,
};
