#include "replay/analysis/ranks/ranks_result.h"
#include "replay/cli/commands.h"

enum {
    SYSTEM
};

static const struct option_spec options[] = {SYSTEM_OPTIONS(SYSTEM)};

static int check_found(const struct ranks_result *found, const struct driver *driver,
                       struct error *error)
{
    uint64_t kernels = found->matched;
    for (unsigned i = 0; i < UNMATCHED_REASON_COUNT; i++)
        kernels += found->unmatched[i];
    if (found->ranks->len > 1 && (kernels || found->has_hung || driver->filter.drops_rows))
        return 0;
    g_autofree char *title = driver_title(driver);
    if (kernels) {
        error_hint(error,
                   "give the files of all the ranks, or their folder; for one rank's time in "
                   "collectives, use rocm-lttng summary");
        return fail(error, "only one rank in %s has collectives", title);
    }
    error_hint(error, "if the job has collective kernels of its own, name them with --collective");
    return fail(error, "there is no collective kernel in %s", title);
}

static int explain(const struct arguments *arguments, struct driver *driver, struct idle *idle,
                   struct ranks *ranks, struct error *error)
{
    struct analysis analyses[] = {ranks_idle_analysis(idle), ranks_analysis(ranks)};
    if (run_analyses(driver, analyses, G_N_ELEMENTS(analyses), error) < 0 ||
        check_found(ranks_result(ranks), driver, error) < 0)
        return -1;
    warn_of_system_traces(driver);
    ranks_warn(ranks);
    read_report_begin(arguments->result, driver, NULL);
    if (ranks_write(arguments->result, ranks, arguments->top, error) < 0)
        return -1;
    read_report_end(arguments->result, driver, false);
    return 0;
}

static enum exit_status run(const struct arguments *arguments, struct driver *driver,
                            struct error *error)
{
    if (system_options_parse(driver, arguments, SYSTEM, error) < 0)
        return EXIT_USAGE;
    if (open_inputs(driver, error) < 0 || open_system_traces(driver, arguments, SYSTEM, error) < 0)
        return EXIT_FAILED;
    struct idle *idle = idle_create(&driver->settings, 1);
    struct ranks *ranks = ranks_create(driver, idle, arguments->top);
    int status = explain(arguments, driver, idle, ranks, error);
    ranks_destroy(ranks);
    idle_destroy(idle);
    return status < 0 ? EXIT_FAILED : EXIT_COMPLETE;
}

const struct command ranks_command = {
    .name = "ranks",
    .summary = "Say which rank the others waited for, and why.",
    .operands = {INPUTS_OPERAND},
    .description =
        "Match the collectives of a job's ranks, put its nodes on one clock, and follow each wait\n"
        "to the rank that came last and to what that rank was doing. Filters choose the\n"
        "collectives that count, by time and name, and the ranks that are shown.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .output = PRINTS_RESULT,
    .top = {"How many of the costliest collectives to show, or 0\nfor all, with all ranks. "
            "Default: 5.",
            5, 5},
    .exit_statuses = EXIT_STATUS_HELP("failed, or fewer than two ranks have collectives"),
    .epilogue = "Examples:\n"
                "  rocm-lttng ranks run\n"
                "  rocm-lttng ranks trace_*.rpd --host node0",
    .run_on_inputs = run,
};
