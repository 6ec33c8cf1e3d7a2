/* The command `export`, which writes Trace Event JSON. */
#include "replay/cli/commands.h"
#include "replay/cli/input_options.h"
#include "replay/cli/output_option.h"
#include "replay/render/export/trace_events.h"
#include "replay/render/read_report.h"

enum {
    OUTPUT,
    FORCE,
    KERNEL_NAMES,
    BY_PROCESS,
};

static const struct option_spec options[] = {
    [OUTPUT] = OUTPUT_FILE_OPTION,
    [FORCE] = FORCE_FILE_OPTION,
    [KERNEL_NAMES] = {"kernel-names", 'k', NULL,
                      "Show the kernel's name in place of the launch call's."},
    [BY_PROCESS] = {"by-process", 'p', NULL, "Group the tracks by process, not by domain."},
};

static int write_file(struct driver *driver, struct output_file *file,
                      const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    bool is_stdout = output_file_is_stdout(file);
    struct export_options export = {output_file_stream(file),
                                    is_stdout ? "to standard output" : given[OUTPUT],
                                    given[KERNEL_NAMES], given[BY_PROCESS]};
    struct trace_events *writer = trace_events_open(&export, driver);
    struct analysis analyses[2];
    unsigned count = trace_events_analyses(writer, analyses);
    int status =
        run_analyses(driver, analyses, count, error) < 0 ? -1 : output_file_commit(file, error);
    if (status == 0) {
        struct result *result = arguments->result;
        if (is_stdout)
            result_mute_text(result);
        trace_events_warn(writer);
        read_report_begin(result, driver, NULL);
        RESULT_FIELD(result, "output", given[OUTPUT]);
        result_line(result, "Wrote %s. Open it in Perfetto or chrome://tracing.", given[OUTPUT]);
        trace_events_report(writer, result);
        read_report_end(result, driver, true);
    }
    trace_events_close(writer);
    return status;
}

static enum exit_status run(const struct arguments *arguments, struct driver *driver,
                            struct error *error)
{
    const char *const *given = arguments->options;
    if (one_file_check(&(struct one_file){"export", "Trace Event JSON", ".json"}, given[OUTPUT],
                       result_format(arguments->result), arguments->inputs, error) < 0)
        return EXIT_USAGE;
    struct output_file *file = open_inputs_and_output(driver, given[OUTPUT], given[FORCE], error);
    int status = file ? write_file(driver, file, arguments, error) : -1;
    output_file_close(file);
    return status < 0 ? EXIT_FAILED : EXIT_COMPLETE;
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
    .output = PRINTS_WORK_REPORT,
    .epilogue = EXIT_STATUS_HELP(
        "failed: no file was written") "\nExample:\n"
                                       "  rocm-lttng export job/ --begin 25% --end 30% -o run.json",
    .run_on_inputs = run,
};
