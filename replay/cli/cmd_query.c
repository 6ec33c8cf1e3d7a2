#include "replay/cli/commands.h"
#include "replay/cli/progress_display.h"
#include "replay/cli/query_rows.h"

enum {
    FORMAT,
    JSON,
};

static const struct option_spec options[] = {
    [FORMAT] = FORMAT_OPTION,
    [JSON] = JSON_OPTION,
};

struct query {
    const char *sql;
    enum output_format format;
    struct reading *reading;
    struct scratch *scratch;
};

/* Unlike reading_visit(), it also takes a node whose timed rows were all left out. */
static int fill(void *context, struct error *error)
{
    struct query *query = context;
    struct reading *reading = query->reading;
    int status = 0;
    for (unsigned i = 0; status >= 0 && i < reading->inputs->nodes->len; i++) {
        struct reader *reader = reader_open(reading->inputs->nodes->pdata[i], &reading->settings);
        unsigned failed_nodes = reading->stats.failed_nodes;
        status = reading_load(reading, reader, error);
        if (status > 0)
            reading_count(reading, reader);
        if (status >= 0 && reading->stats.failed_nodes == failed_nodes)
            status = scratch_fill(query->scratch, reader, i, error);
        reader_close(reader);
    }
    return status;
}

static sqlite3_stmt *prepare(struct query *query, const struct query_needs *needs,
                             struct error *error)
{
    struct reading *reading = query->reading;
    struct filter *filter = &reading->filter;
    if (reading_open(reading, error) < 0)
        return NULL;
    /* The user's filters are left as they are, so that the account of them is true. */
    uint32_t channels = query_needs_channels(needs);
    bool narrows = !filter->drops_rows;
    if (narrows)
        filter->included = channels;
    filter->drops_rows = true;
    filter->drops_args |= !query_needs_annotations(needs);

    query->scratch = scratch_open(needs, &reading->settings, error);
    if (!query->scratch || (channels && watch_run(fill, query, error) < 0))
        return NULL;
    if (narrows)
        reading->stats.filtered = 0;
    if (reading_conclude(reading, error) < 0)
        return NULL;
    return scratch_ask(query->scratch, query->sql, error);
}

static enum exit_status answer(struct query *query, sqlite3_stmt *statement, struct error *error)
{
    int status = query_rows_print(query->scratch, statement, query->format, error);
    if (query->format == OUTPUT_JSON)
        document_print_rest(status < 0 ? document_of_error(error)
                                       : read_report_document(query->reading));
    else if (status == 0)
        read_report_warn(query->reading);
    return status < 0 ? EXIT_FAILED : reading_status(query->reading);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    SCOPED_READING(reading);
    struct query query = {.sql = arguments->operands[0], .reading = &reading};
    struct query_needs needs;
    if (output_format_parse(arguments->options[FORMAT], arguments->options[JSON], &query.format,
                            error) < 0 ||
        reading_parse(&reading, arguments, error) < 0)
        return EXIT_USAGE;
    if (query_needs_find(&needs, query.sql, error) < 0) {
        if (g_file_test(query.sql, G_FILE_TEST_EXISTS))
            error_hint(error, "the statement comes first, and then the inputs");
        else if (*query.sql == '.')
            error_hint(error,
                       "the sqlite3 shell's commands are not SQL; try 'SELECT * FROM views'");
        return EXIT_USAGE;
    }
    sqlite3_stmt *statement = prepare(&query, &needs, error);
    enum exit_status status = statement ? answer(&query, statement, error)
                                        : report_failure(query.format == OUTPUT_JSON, error);
    scratch_close(query.scratch);
    return status;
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
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .shared = &reading_options,
    .epilogue =
        EXIT_STATUS_HELP("failed") "\nExample:\n"
                                   "  rocm-lttng query 'SELECT * FROM top_kernels LIMIT 10' job/",
    .run = run,
};
