#include "replay/render/read_report.h"

#include "replay/base/print.h"

enum {
    WARNINGS_MAX = 20
};

static unsigned array_length(const GArray *array)
{
    return array ? array->len : 0;
}

static void warn_of_inputs(const struct driver *driver)
{
    diagnostics_list_warnings(driver->inputs, &driver->stats, &driver->filter, print_warning);
    for (unsigned i = 0; i < MIN(driver->warnings->len, WARNINGS_MAX); i++)
        print_warning("%s", g_array_index(driver->warnings, struct data_warning, i).message);
    if (driver->warnings->len > WARNINGS_MAX)
        print_warning("and %u more about the data; --json lists them all",
                      driver->warnings->len - WARNINGS_MAX);
}

static void print_whole_report(const struct driver *driver)
{
    const struct read_stats *stats = &driver->stats;
    const struct inputs *inputs = driver->inputs;
    if (inputs->runs->len > 1 || inputs->other_files)
        print_line("Runs: %s. Files: %s. Nodes: %s. Other files passed over: %s.",
                   label_count(inputs->runs->len).text, label_count(inputs->files).text,
                   label_count(inputs->nodes->len).text, label_count(inputs->other_files).text);
    if (stats->faults)
        print_line("Faults in files: %s", label_count(stats->faults->len).text);
    if (driver->filter.drops_rows || stats->filtered)
        print_line("Rows filtered out: %s", label_count(stats->filtered).text);
    print_line("Rows rejected: %s", label_count(read_stats_total_rejected(stats)).text);
    diagnostics_list_rejections(stats, "  ", print_line);

    bool has_heading = false;
    for (unsigned i = 0; i < REMARK_COUNT; i++) {
        if (!stats->remarks[i])
            continue;
        if (!has_heading)
            print_line("Remarks:");
        has_heading = true;
        print_line("  %s x %s", label_count(stats->remarks[i]).text, remark_wordings[i].words);
    }
}

static void write_inputs(struct result *result, const struct driver *driver)
{
    static const struct result_column run_columns[] = {{"run", NULL, COLUMN_ID},
                                                       {"input", NULL, COLUMN_TEXT},
                                                       {"hostname", NULL, COLUMN_TEXT},
                                                       {"rank", NULL, COLUMN_ID}};
    static const struct result_column unread_columns[] = {{"input", NULL, COLUMN_TEXT},
                                                          {"reason", NULL, COLUMN_TEXT}};
    static const struct result_column duplicate_columns[] = {{"input", NULL, COLUMN_TEXT},
                                                             {"original", NULL, COLUMN_TEXT}};
    const struct inputs *inputs = driver->inputs;
    RESULT_FIELD(result, "input", driver->paths[0]);
    RESULT_SECTION(result, "inputs", run_columns);
    for (unsigned i = 0; i < inputs->runs->len; i++) {
        const struct run *run = inputs->runs->pdata[i];
        RESULT_ROW(result, run->number, run->path, run->origin.hostname,
                   CELL_IF(run->origin.has_rank, run->origin.rank));
    }
    result_end(result);
    RESULT_FIELD(result, "other_files", inputs->other_files);
    RESULT_SECTION(result, "unread_files", unread_columns);
    for (unsigned i = 0; i < inputs->unread->len; i++) {
        const struct unread_file *file = &g_array_index(inputs->unread, struct unread_file, i);
        RESULT_ROW(result, file->path, file->reason);
    }
    result_end(result);
    RESULT_SECTION(result, "duplicates", duplicate_columns);
    for (unsigned i = 0; i < inputs->duplicates->len; i++) {
        const struct duplicate *duplicate = &g_array_index(inputs->duplicates, struct duplicate, i);
        RESULT_ROW(result, duplicate->path, duplicate->original);
    }
    result_end(result);
}

static void write_losses(struct result *result, const struct read_stats *stats)
{
    static const struct result_column fault_columns[] = {{"input", NULL, COLUMN_TEXT},
                                                         {"message", NULL, COLUMN_TEXT}};
    static const struct result_column rejection_columns[] = {
        {"input", NULL, COLUMN_TEXT},    {"table", NULL, COLUMN_TEXT},
        {"reason", NULL, COLUMN_TEXT},   {"rows", NULL, COLUMN_COUNT},
        {"example_id", NULL, COLUMN_ID},
    };
    RESULT_SECTION(result, "faults", fault_columns);
    for (unsigned i = 0; i < array_length(stats->faults); i++) {
        const struct fault *fault = &g_array_index(stats->faults, struct fault, i);
        RESULT_ROW(result, fault->input, fault->message);
    }
    result_end(result);
    RESULT_FIELD(result, "filtered_rows", stats->filtered);
    RESULT_FIELD(result, "rejected_rows", read_stats_total_rejected(stats));
    RESULT_SECTION(result, "rejected", rejection_columns);
    for (unsigned i = 0; i < array_length(stats->rejections); i++) {
        const struct rejection *rejection = &g_array_index(stats->rejections, struct rejection, i);
        RESULT_ROW(result, rejection->input, rejection->table,
                   rejection_wordings[rejection->reason].key, rejection->rows,
                   rejection->lowest_id);
    }
    result_end(result);
    result_object(result, "remarks");
    for (unsigned i = 0; i < REMARK_COUNT; i++) {
        if (stats->remarks[i])
            RESULT_FIELD(result, remark_wordings[i].key, stats->remarks[i]);
    }
    result_end(result);
}

static void write_warnings(struct result *result, const GArray *warnings)
{
    static const struct result_column columns[] = {
        {"kind", NULL, COLUMN_TEXT}, {"node", NULL, COLUMN_TEXT}, {"message", NULL, COLUMN_TEXT}};
    RESULT_SECTION(result, "warnings", columns);
    for (unsigned i = 0; i < warnings->len; i++) {
        const struct data_warning *warning = &g_array_index(warnings, struct data_warning, i);
        RESULT_ROW(result, warning->key, warning->node, warning->message);
    }
    result_end(result);
}

void read_report_begin(struct result *result, const struct driver *driver, const char *status)
{
    if (result_format(result) != OUTPUT_JSON)
        return;
    warn_of_inputs(driver);
    bool is_partial = read_stats_is_partial(&driver->stats);
    result_status(result, status ? status : is_partial ? "partial" : "complete");
    write_inputs(result, driver);
    write_losses(result, &driver->stats);
    write_warnings(result, driver->warnings);
}

void read_report_end(struct result *result, const struct driver *driver, bool is_full)
{
    if (result_format(result) == OUTPUT_JSON)
        return;
    warn_of_inputs(driver);
    if (is_full && result_is_text(result) && !result_is_muted(result))
        print_whole_report(driver);
    else
        diagnostics_list_rejections(&driver->stats, "rows rejected: ", print_warning);
}
