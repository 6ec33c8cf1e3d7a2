#include "replay/analysis/query/query.h"
#include "replay/cli/commands.h"

static enum exit_status run(const struct arguments *arguments, struct driver *driver,
                            struct error *error)
{
    const char *sql = arguments->operands[0];
    struct query_needs needs;
    if (query_needs_find(&needs, sql, error) < 0) {
        if (g_file_test(sql, G_FILE_TEST_EXISTS))
            error_hint(error, "the statement comes first, and then the inputs");
        else if (*sql == '.')
            error_hint(error,
                       "the sqlite3 shell's commands are not SQL; try 'SELECT * FROM views'");
        return EXIT_USAGE;
    }
    if (open_inputs(driver, error) < 0)
        return EXIT_FAILED;
    struct query *query = query_open(&needs, &driver->settings, error);
    if (!query)
        return EXIT_FAILED;
    struct analysis analysis = query_analysis(query);
    bool has_failed = (analysis.channels && run_analyses(driver, &analysis, 1, error) < 0) ||
                      query_run(query, sql, arguments->result, error) < 0;
    query_close(query);
    if (has_failed)
        return EXIT_FAILED;
    read_report_begin(arguments->result, driver, NULL);
    read_report_end(arguments->result, driver, false);
    return EXIT_COMPLETE;
}

const struct command query_command = {
    .name = "query",
    .summary = "Run SQL over all the inputs as one database.",
    .operands = {"STATEMENT", INPUTS_OPERAND},
    .description =
        "Run one SQLite SELECT over any number of inputs, of any format. The views are:\n"
        "  kernels, regions, samples, sample_regions, regions_and_samples, memory_copies,\n"
        "  memory_allocations, scratch_memory, counters, pmc_events, counters_collection,\n"
        "  top, top_kernels, busy, kernel_summary, kernel_summary_region,\n"
        "  memory_copy_summary, memory_allocation_summary, kernel_symbols, code_objects,\n"
        "  pmc_info, processes, threads, agents, runs, views\n"
        "'SELECT * FROM views' describes them, and 'PRAGMA table_info(kernels)' lists the\n"
        "columns of one. Times are nanoseconds, but microseconds in top and top_kernels.\n"
        "A statement that does not compile is wrong usage.",
    .output = PRINTS_RESULT,
    .epilogue =
        EXIT_STATUS_HELP("failed") "\nExample:\n"
                                   "  rocm-lttng query 'SELECT * FROM top_kernels LIMIT 10' job/",
    .run_on_inputs = run,
};
