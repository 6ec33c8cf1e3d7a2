#include "replay/analysis/idle/idle_result.h"
#include "replay/cli/commands.h"

enum {
    SYSTEM
};

static const struct option_spec options[] = {SYSTEM_OPTIONS(SYSTEM)};

static enum exit_status explain(struct idle *idle, struct driver *driver,
                                const struct arguments *arguments, struct error *error)
{
    struct result *result = arguments->result;
    struct analysis analysis = idle_analysis(idle);
    if (run_analyses(driver, &analysis, 1, error) < 0 || idle_check_found(idle, driver, error) < 0)
        return EXIT_FAILED;
    warn_of_system_traces(driver);
    read_report_begin(result, driver, NULL);
    if (idle_write(result, idle, driver, arguments->top == 0, error) < 0)
        return EXIT_FAILED;
    read_report_end(result, driver, false);
    return EXIT_COMPLETE;
}

static enum exit_status run(const struct arguments *arguments, struct driver *driver,
                            struct error *error)
{
    if (system_options_parse(driver, arguments, SYSTEM, error) < 0)
        return EXIT_USAGE;
    if (open_inputs(driver, error) < 0 || open_system_traces(driver, arguments, SYSTEM, error) < 0)
        return EXIT_FAILED;
    struct idle *idle = idle_create(&driver->settings, arguments->top);
    enum exit_status status = explain(idle, driver, arguments, error);
    idle_destroy(idle);
    return status;
}

const struct command idle_command = {
    .name = "idle",
    .summary = "Say why the GPUs were idle.",
    .operands = {INPUTS_OPERAND},
    .description =
        "Follow each gap between a GPU's kernels back to the thread that launched the next work,\n"
        "and divide the gap among its causes. A system trace adds what Linux did with that\n"
        "thread. Filters choose GPUs, times, and gaps by the work that ends them.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .output = PRINTS_RESULT,
    .top = {"How many of the longest gaps to show, or 0 for\nall gaps and all GPUs. Default: 5.", 5,
            5},
    .exit_statuses = EXIT_STATUS_HELP("failed, or there is no GPU work"),
    .epilogue = "Examples:\n"
                "  rocm-lttng idle run.db --system lttng-traces/run\n"
                "  rocm-lttng record -o run -- ./train && rocm-lttng idle run\n"
                "  sudo rocm-lttng record -o run --kernel -- ./train && rocm-lttng idle run",
    .run_on_inputs = run,
};
