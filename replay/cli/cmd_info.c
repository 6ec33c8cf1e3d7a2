#include "replay/analysis/info/info.h"
#include "replay/cli/commands.h"

static enum exit_status run(const struct arguments *arguments, struct driver *driver,
                            struct error *error)
{
    if (open_inputs(driver, error) < 0)
        return EXIT_FAILED;
    struct info *info = info_create();
    struct analysis analysis = info_analysis(info, &driver->settings);
    int status = run_analyses(driver, &analysis, 1, error);
    if (status == 0) {
        read_report_begin(arguments->result, driver, NULL);
        info_write(arguments->result, info_nodes(info), driver);
        read_report_end(arguments->result, driver, true);
    }
    info_destroy(info);
    return status < 0 ? EXIT_FAILED : EXIT_COMPLETE;
}

const struct command info_command = {
    .name = "info",
    .summary = "Say what the inputs hold.",
    .operands = {INPUTS_OPERAND},
    .description = "Show each run's writer, host, processes and GPUs, and for each category the\n"
                   "rows and the time range of each thread, queue and stream. It needs no daemon.",
    .output = PRINTS_RESULT,
    .exit_statuses = EXIT_STATUS_HELP("failed"),
    .epilogue = "Example:\n"
                "  rocm-lttng info run.db",
    .run_on_inputs = run,
};
