#include "replay/analysis/query/query.h"
#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/cli/output_option.h"

enum {
    OUTPUT,
    FORCE,
};

static const struct option_spec options[] = {
    [OUTPUT] = {"output", 'o', "FILE",
                "Write all the views as one SQLite database. The\nSTATEMENT may then be left out."},
    [FORCE] = FORCE_FILE_OPTION,
};

static int parse(struct query_needs *needs, const struct arguments *arguments, struct error *error)
{
    const char *sql = arguments->operands[0];
    const char *output = arguments->options[OUTPUT];
    if (query_needs_find(needs, sql ? sql : "SELECT 1", error) < 0) {
        if (sql && g_file_test(sql, G_FILE_TEST_EXISTS))
            error_hint(error, "the statement comes first, and then the inputs");
        else if (sql && *sql == '.')
            error_hint(error,
                       "the sqlite3 shell's commands are not SQL; try 'SELECT * FROM views'");
        return -1;
    }
    if (!output)
        return 0;
    query_needs_all(needs);
    if (sql && path_is_stdout(output))
        return fail(error,
                    "the database and the statement's rows cannot both go to standard output");
    return one_file_check(&(struct one_file){"query", "SQLite database", ".db"}, output,
                          result_format(arguments->result), arguments->inputs, error);
}

static int answer(struct query *query, struct output_file *file, const struct arguments *arguments,
                  struct driver *driver, struct error *error)
{
    const char *sql = arguments->operands[0];
    const char *output = arguments->options[OUTPUT];
    struct result *result = arguments->result;
    g_autoptr(GArray) analyses = query_analyses(query);
    if ((analyses->len &&
         run_analyses(driver, (const void *)analyses->data, analyses->len, error) < 0) ||
        query_end_loading(query, error) < 0 ||
        (file && (query_save(query, output_file_stream(file), error) < 0 ||
                  output_file_commit(file, error) < 0)) ||
        (sql && query_run(query, sql, result, error) < 0))
        return -1;
    if (!sql && (print_is_quiet() || output_file_is_stdout(file)))
        result_mute_text(result);
    read_report_begin(result, driver, NULL);
    if (file)
        RESULT_FIELD(result, "output", output);
    if (!sql)
        result_line(result, "Wrote %s. 'SELECT * FROM views' lists what it holds.", output);
    read_report_end(result, driver, !sql);
    return 0;
}

static enum exit_status run(const struct arguments *arguments, struct driver *driver,
                            struct error *error)
{
    const char *const *given = arguments->options;
    struct query_needs needs;
    if (parse(&needs, arguments, error) < 0)
        return EXIT_USAGE;
    struct output_file *file = NULL;
    if (given[OUTPUT] ? !(file = open_inputs_and_output(driver, given[OUTPUT], given[FORCE], error))
                      : open_inputs(driver, error) < 0)
        return EXIT_FAILED;
    struct query *query = query_open(&needs, driver, file, error);
    int status = query ? answer(query, file, arguments, driver, error) : -1;
    g_clear_pointer(&query, query_close);
    output_file_close(file);
    return status < 0 ? EXIT_FAILED : EXIT_COMPLETE;
}

const struct command query_command = {
    .name = "query",
    .summary = "Run SQL over all the inputs as one database.",
    .operands = {"STATEMENT", INPUTS_OPERAND},
    .first_is_optional = true,
    .description =
        "Run one SQLite SELECT over any number of inputs, of any format. The views are:\n"
        "  kernels, regions, samples, sample_regions, regions_and_samples, memory_copies,\n"
        "  memory_allocations, scratch_memory, counters, pmc_events, counters_collection,\n"
        "  top, top_kernels, busy, kernel_summary, kernel_summary_region,\n"
        "  memory_copy_summary, memory_allocation_summary, kernel_symbols, code_objects,\n"
        "  pmc_info, processes, threads, agents, runs, spm_counters, graph_launches,\n"
        "  hip_events, gaps, steps, launches, collectives, kernel_totals, views\n"
        "'SELECT * FROM views' describes them, and 'PRAGMA table_info(kernels)' lists the\n"
        "columns of one. Times are nanoseconds, but microseconds in top and top_kernels.\n"
        "median(x) and percentile(x, 0 to 100) are aggregate functions.\n"
        "A statement that does not compile is wrong usage.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .output = PRINTS_RESULT,
    .exit_statuses = EXIT_STATUS_HELP("failed"),
    .epilogue = "Example:\n"
                "  rocm-lttng query 'SELECT * FROM top_kernels LIMIT 10' job/",
    .run_on_inputs = run,
};
