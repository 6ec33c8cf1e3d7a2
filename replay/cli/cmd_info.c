#include "replay/analysis/info/info.h"
#include "replay/cli/commands.h"

static enum exit_status run(const struct arguments *arguments, struct driver *driver,
                            struct error *error)
{
    g_autoptr(GPtrArray) nodes = info_create();
    struct analysis analysis = info_analysis(nodes);
    if (open_inputs(driver, error) < 0 || run_analyses(driver, &analysis, 1, error) < 0)
        return EXIT_FAILED;
    read_report_begin(arguments->result, driver, NULL);
    info_write(arguments->result, nodes, driver);
    read_report_end(arguments->result, driver, true);
    return EXIT_COMPLETE;
}

const struct command info_command = {
    .name = "info",
    .summary = "Say what the inputs hold.",
    .operands = {INPUTS_OPERAND},
    .description = "Show each run's writer, host, processes and GPUs, and for each category the\n"
                   "rows and the time range of each thread, queue and stream. It needs no daemon.",
    .output = PRINTS_RESULT,
    .epilogue = EXIT_STATUS_HELP("failed") "\nExample:\n"
                                           "  rocm-lttng info run.db",
    .run_on_inputs = run,
};
