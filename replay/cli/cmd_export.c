#include "replay/analysis/explain.h"
#include "replay/analysis/ranks/ranks_result.h"
#include "replay/analysis/ranks/sync.h"
#include "replay/base/progress_display.h"
#include "replay/cli/commands.h"
#include "replay/cli/output_option.h"
#include "replay/render/export/trace_events.h"

enum {
    OUTPUT,
    FORCE,
    KERNEL_NAMES,
    BY_PROCESS,
    SYNC,
    SYSTEM,
};

static const struct option_spec options[] = {
    [OUTPUT] = OUTPUT_FILE_OPTION,
    [FORCE] = FORCE_FILE_OPTION,
    [KERNEL_NAMES] = {"kernel-names", 'k', NULL,
                      "Show the kernel's name in place of the launch call's."},
    [BY_PROCESS] = {"by-process", 'p', NULL, "Group the tracks by process, not by domain."},
    [SYNC] = SYNC_OPTION,
    SYSTEM_OPTIONS(SYSTEM),
};

struct export_job {
    struct driver *driver;
    const char *const *given;
    struct output_file *file;
    struct ranks *ranks;      /* Owned; NULL without --sync. */
    struct clock_plan *plans; /* Owned: one for each node; NULL without --sync. */
    struct explanation *explanation;
    struct trace_events *writer;
};

static int find_clocks(struct export_job *job, struct error *error)
{
    job->ranks = ranks_create(job->driver, NULL, 1);
    job->plans = g_new0(struct clock_plan, job->driver->inputs->nodes->len);
    return sync_plans(job->plans, job->ranks, &(struct clock_options){0}, (const char *[]){NULL},
                      error);
}

/* Finds the clocks and the diagnoses, which are needed before the first event is written. */
static int prepare(void *context, struct error *error)
{
    struct export_job *job = context;
    if (job->given[SYNC] && find_clocks(job, error) < 0)
        return -1;
    if (!filter_keeps_channel(&job->driver->filter, CHANNEL_analysis))
        return 0;
    job->explanation = explanation_create(job->driver, error);
    if (!job->explanation && !error->is_fatal)
        hint_unless_given(error, "--exclude-category analysis exports the run without diagnoses");
    return job->explanation ? 0 : -1;
}

static int write_file(struct export_job *job, struct error *error)
{
    const char *path = job->given[OUTPUT];
    if (watch_run(prepare, job, error) < 0)
        return -1;
    struct export_options export = {
        .plans = job->plans,
        .clocks = job->ranks ? ranks_result(job->ranks)->clocks : NULL,
        .compresses = g_str_has_suffix(path, ".gz"),
        .stream = output_file_stream(job->file),
        .title = output_file_is_stdout(job->file) ? "to standard output" : path,
        .names_kernels = job->given[KERNEL_NAMES],
        .groups_by_process = job->given[BY_PROCESS],
    };
    job->writer = trace_events_open(&export, job->driver);
    struct analysis analyses[2];
    unsigned count = trace_events_analyses(job->writer, analyses);
    if (run_analyses(job->driver, analyses, count, error) < 0)
        return -1;
    return output_file_commit(job->file, error);
}

static void report(const struct export_job *job, struct result *result)
{
    if (output_file_is_stdout(job->file))
        result_mute_text(result);
    warn_of_system_traces(job->driver);
    trace_events_warn(job->writer);
    read_report_begin(result, job->driver, NULL);
    RESULT_FIELD(result, "output", job->given[OUTPUT]);
    result_line(result, "Wrote %s. Open it in Perfetto or chrome://tracing.", job->given[OUTPUT]);
    trace_events_report(job->writer, result);
    if (job->ranks)
        ranks_write_clocks(result, job->ranks, CLOCKS_IN_TEXT);
    read_report_end(result, job->driver, true);
}

static enum exit_status run(const struct arguments *arguments, struct driver *driver,
                            struct error *error)
{
    struct export_job job = {driver, .given = arguments->options};
    const char *path = job.given[OUTPUT];
    struct one_file kind = {"export", "Trace Event JSON",
                            path && g_str_has_suffix(path, ".gz") ? ".gz" : ".json"};
    enum output_format format = result_format(arguments->result);
    if (one_file_check(&kind, path, format, arguments->inputs, error) < 0 ||
        system_options_parse(driver, arguments, SYSTEM, error) < 0)
        return EXIT_USAGE;
    job.file = open_inputs_and_output(driver, path, job.given[FORCE], error);
    int status = job.file ? open_system_traces(driver, arguments, SYSTEM, error) : -1;
    if (status == 0)
        status = write_file(&job, error);
    if (status == 0)
        report(&job, arguments->result);
    trace_events_close(job.writer);
    output_file_close(job.file);
    explanation_destroy(job.explanation);
    ranks_destroy(job.ranks);
    g_free(job.plans);
    return status < 0 ? EXIT_FAILED : EXIT_COMPLETE;
}

const struct command export_command = {
    .name = "export",
    .summary = "Write Trace Event JSON for Perfetto and chrome://tracing.",
    .operands = {INPUTS_OPERAND},
    .description =
        "Write the calls, kernels, copies and counters as Trace Event JSON, exact to the\n"
        "nanosecond, with an arrow from each launch to its work. It needs no daemon.\n"
        "Further rows show idle causes, waits for other ranks, steps and Linux states. A name "
        "that\n"
        "ends in .gz is compressed.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .output = PRINTS_WORK_REPORT,
    .exit_statuses = EXIT_STATUS_HELP("failed: no file was written"),
    .epilogue = "Example:\n"
                "  rocm-lttng export job/ --sync --steps 3-5 -o run.json.gz",
    .run_on_inputs = run,
};
