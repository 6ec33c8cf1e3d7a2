#include "replay/analysis/summary/sections.h"

#include "replay/base/label.h"
#include "replay/model/kernel_names.h"
#include "replay/render/report/html.h"

/* clang-format off */

/* People see the rank first. For scripts it is a newer column, and so comes last. */
#define RANK_COLUMN {"rank", NULL, COLUMN_ID}
#define RANK_OF(owner) CELL_IF((owner) && (owner)->rank != EVENT_UNKNOWN, (owner)->rank)

/* These are runs of columns that several sections share, each with its run of values. */

#define PROCESS_COLUMNS(rank, node, pid) \
    {NULL, rank, COLUMN_ID}, {"node", node, COLUMN_TEXT}, {"run", NULL, COLUMN_ID}, \
    {"pid", pid, COLUMN_ID}
#define PROCESS_VALUES(process) \
    RANK_OF(process), CELL_IF(process, node_name(writer, (process)->node)), \
    CELL_IF(process, (process)->key.run), CELL_IF(process, (process)->key.pid)

#define SPREAD_COLUMNS \
    {"calls", "Calls", COLUMN_COUNT | COLUMN_MINOR}, \
    {"mean_ns", "Mean", COLUMN_DURATION | COLUMN_MINOR}, {"min_ns", "Min", COLUMN_DURATION}, \
    {"max_ns", "Max", COLUMN_DURATION | COLUMN_MINOR}
#define SPREAD_VALUES(timing) \
    (timing)->calls, timing_mean_ns(timing), (timing)->min_ns, (timing)->max_ns

#define NAME_COLUMNS {"rows", NULL, COLUMN_COUNT}, {"name", "Name", COLUMN_NAME}
#define NAME_VALUES(at) (at).rows, name_of(writer, &(at), "")

/* clang-format on */

#define BEGIN(key, columns)                                                 \
    RESULT_SECTION(writer->result, writer->id ? writer->id : key, columns); \
    result_show_columns(writer->result, writer->keys)

/* People need not read the only node's name in every row. */
static const char *node_name(const struct summary_writer *writer, const struct summary_node *node)
{
    return result_is_for_people(writer->result) && writer->summary->nodes->len == 1 ? NULL
                                                                                    : node->name;
}

#define HEADING(...) (writer->keys ? (void)0 : result_heading(writer->result, __VA_ARGS__))

/* On a web page, `details` goes below the name, and the whole name is the tooltip. */
static struct cell name_of(const struct summary_writer *writer, const struct named_row *at,
                           const char *details)
{
    struct result *result = writer->result;
    if (!result_is_for_people(writer->result))
        return CELL(at->name);
    if (!at->name)
        return CELL(result_printf(result, result_is_text(result) ? "(%s more)" : "%s more",
                                  label_count(at->rows).text));
    const char *whole = at->name;
    const char *brief = at->name;
    if (at->row.category && at->row.category->channel == CHANNEL_kernel_dispatch) {
        whole = result_take(result, kernel_name_whole(at->name));
        brief = result_take(result, kernel_name_brief(at->name));
    }
    if (result_is_text(result))
        return CELL(writer->shows_full_names ? whole : brief);
    return result_markup(result, "<code title=\"%s\">%s</code><small>%s</small>",
                         result_escape(result, whole, HTML_TOOLTIP),
                         result_escape(result, brief, HTML_NAME),
                         result_escape(result, details, HTML_SENTENCE));
}

static int write_engines(const struct summary_writer *writer)
{
    static const struct result_column columns[] = {
        {NULL, "Rank", COLUMN_ID},
        {"node", "Node", COLUMN_TEXT},
        {"agent", "GPU", COLUMN_ID},
        {"absolute_index", "Agent", COLUMN_ID},
        {"engine", "Engine", COLUMN_TEXT},
        {"busy_percent", "Busy", COLUMN_PERCENT},
        {"busy_ns", "Time", COLUMN_DURATION},
        {"idle_ns", "Idle", COLUMN_DURATION},
        {"span_ns", "Span", COLUMN_DURATION},
        {"calls", "Calls", COLUMN_COUNT},
        {"first_ns", NULL, COLUMN_ID},
        {"last_ns", NULL, COLUMN_ID},
        RANK_COLUMN,
        {"model", "Model", COLUMN_NAME},
    };
    const GPtrArray *engines = writer->summary->engines;
    bool is_text = result_is_for_people(writer->result);
    BEGIN("engines", columns);
    HEADING("GPUs and copy engines%s", engines->len ? "" : ": no kernel or copy");
    for (unsigned i = 0; i < engines->len; i++) {
        const struct engine *engine = engines->pdata[i];
        const struct device *device = engine->device;
        const struct wording *kind = &engine_wordings[engine->key.kind];
        uint64_t span_ns = engine_span_ns(engine);
        uint64_t busy_ns = engine_busy_ns(engine);
        int32_t absolute =
            is_text && !device->has_namesake ? EVENT_UNKNOWN : device->absolute_index;
        RESULT_ROW(writer->result, RANK_OF(device), node_name(writer, engine->node),
                   cell_of_id(device->agent), cell_of_id(absolute),
                   is_text ? kind->words : kind->key, percent_of(busy_ns, span_ns), busy_ns,
                   span_ns - busy_ns, span_ns, engine->occupancy.operations,
                   engine->occupancy.work.first_ns, engine->occupancy.work.last_ns, RANK_OF(device),
                   device->name);
    }
    result_end(writer->result);
    return 0;
}

static const char *activity_kind(const struct named_row *at)
{
    if (!at->name || at->row.category)
        return "work";
    return g_str_equal(at->name, ENGINE_EDGES) ? "edges" : "gap";
}

static int write_activity(const struct summary_writer *writer)
{
    static const struct result_column columns[] = {
        {"node", NULL, COLUMN_TEXT},
        {"agent", NULL, COLUMN_ID},
        {"absolute_index", NULL, COLUMN_ID},
        {"engine", NULL, COLUMN_TEXT},
        {"kind", NULL, COLUMN_TEXT},
        {"percent", "Share", COLUMN_PERCENT},
        {"total_ns", "Time", COLUMN_DURATION},
        SPREAD_COLUMNS,
        {"size_bytes", "Size", COLUMN_BYTES},
        NAME_COLUMNS,
        RANK_COLUMN,
    };
    int status = 0;
    BEGIN("activity", columns);
    for (unsigned i = 0; status == 0 && i < writer->summary->engines->len; i++) {
        const struct engine *engine = writer->summary->engines->pdata[i];
        const char *node = node_name(writer, engine->node);
        uint64_t span_ns = engine_span_ns(engine);
        g_autofree char *title = engine_title(engine);
        HEADING("%s%s%s: %.1f%% busy", node ? node : "", node ? ", " : "", title,
                span_ns ? percent_of(engine_busy_ns(engine), span_ns) : 0);
        struct row_cursor cursor = {.ranking = engine->activity};
        const struct summary_row *row = &cursor.at.row;
        while ((status = row_cursor_next(&cursor, writer->error)) > 0)
            RESULT_ROW(writer->result, node, cell_of_id(engine->device->agent),
                       cell_of_id(engine->device->absolute_index),
                       engine_wordings[engine->key.kind].key, activity_kind(&cursor.at),
                       percent_of(row->uncovered_ns, span_ns), row->uncovered_ns,
                       SPREAD_VALUES(&row->timing), CELL_IF(row->shape.size, row->shape.size),
                       NAME_VALUES(cursor.at), RANK_OF(engine->device));
    }
    result_end(writer->result);
    return status;
}

static int write_categories(const struct summary_writer *writer)
{
    static const struct result_column columns[] = {
        PROCESS_COLUMNS("Rank", "Node", "PID"),
        {"category", "Category", COLUMN_NAME},
        {"calls", "Calls", COLUMN_COUNT},
        {"total_ns", "Total", COLUMN_DURATION},
        {"self_ns", "Self", COLUMN_DURATION},
        {"names", "Names", COLUMN_COUNT},
        RANK_COLUMN,
    };
    const GPtrArray *profiles = writer->summary->profiles;
    BEGIN("categories", columns);
    HEADING("Categories%s", profiles->len ? "" : ": nothing has a duration");
    for (unsigned i = 0; i < profiles->len; i++) {
        const struct profile *profile = profiles->pdata[i];
        RESULT_ROW(writer->result, PROCESS_VALUES(profile->process), profile->category->name,
                   profile->timing.calls, profile->timing.total_ns, profile->timing.self_ns,
                   row_ranking_count(profile->names), RANK_OF(profile->process));
    }
    result_end(writer->result);
    return 0;
}

static void head_profile(const struct summary_writer *writer, const struct profile *profile,
                         const char *title)
{
    const struct summary_process *process = profile->process;
    g_autoptr(GString) heading = g_string_new(title);
    if (process && process->rank != EVENT_UNKNOWN)
        g_string_append_printf(heading, " of rank %d (process %d)", process->rank,
                               process->key.pid);
    else if (process)
        g_string_append_printf(heading, " of process %d", process->key.pid);
    if (process && node_name(writer, process->node))
        g_string_append_printf(heading, " on %s", process->node->name);
    HEADING("%s: %s%s", heading->str, label_duration(profile->timing.total_ns).text,
            profile->category->is_repeat     ? " (repeats other rows, and is not GPU time)"
            : profile->category->is_overhead ? " (the profiler's own work, and not the program's)"
                                             : "");
}

static int write_names(const struct summary_writer *writer, const struct profile *profile)
{
    enum channel channel = profile->category->channel;
    bool is_copy = channel == CHANNEL_memory_copy;
    bool has_bytes = channel == CHANNEL_memory_allocation || channel == CHANNEL_scratch_memory;
    bool shows_self =
        !result_is_text(writer->result) || profile->timing.self_ns != profile->timing.total_ns;
    head_profile(writer, profile, profile->category->name);
    struct row_cursor cursor = {.ranking = profile->names};
    const struct timing *timing = &cursor.at.row.timing;
    int status;
    while ((status = row_cursor_next(&cursor, writer->error)) > 0) {
        result_bar_class(writer->result, cursor.at.name ? "work" : "none");
        RESULT_ROW(
            writer->result, PROCESS_VALUES(profile->process), profile->category->name,
            percent_of(timing->total_ns, profile->timing.total_ns), timing->total_ns,
            CELL_IF(shows_self, timing->self_ns), SPREAD_VALUES(timing),
            timing_deviation_ns(timing),
            CELL_IF(has_bytes || (is_copy && timing->bytes), timing->bytes),
            CELL_IF(timing->sized_ns, (double)timing->bytes * 1e9 / (double)timing->sized_ns),
            NAME_VALUES(cursor.at), RANK_OF(profile->process));
    }
    return status;
}

static int write_profile(const struct summary_writer *writer)
{
    static const struct result_column columns[] = {
        PROCESS_COLUMNS(NULL, NULL, NULL),
        {"category", NULL, COLUMN_TEXT},
        {"percent", "Share", COLUMN_PERCENT},
        {"total_ns", "Total", COLUMN_DURATION},
        {"self_ns", "Self", COLUMN_DURATION | COLUMN_MINOR},
        SPREAD_COLUMNS,
        {"stddev_ns", "Std dev", COLUMN_DURATION},
        {"bytes", "Bytes", COLUMN_BYTES | COLUMN_MINOR},
        {"bytes_per_second", "Bandwidth", COLUMN_RATE | COLUMN_MINOR},
        NAME_COLUMNS,
        RANK_COLUMN,
    };
    int status = 0;
    BEGIN("profile", columns);
    for (unsigned i = 0; status == 0 && i < writer->summary->profiles->len; i++) {
        const struct profile *profile = writer->summary->profiles->pdata[i];
        if (!writer->profile || writer->profile == profile)
            status = write_names(writer, profile);
    }
    result_end(writer->result);
    return status;
}

static int write_workgroups(const struct summary_writer *writer)
{
    static const struct result_column columns[] = {
        PROCESS_COLUMNS(NULL, NULL, NULL),
        {"percent", "Share", COLUMN_PERCENT},
        {"total_ns", "Total", COLUMN_DURATION},
        SPREAD_COLUMNS,
        {"workgroup_size_x", "X", COLUMN_ID},
        {"workgroup_size_y", "Y", COLUMN_ID},
        {"workgroup_size_z", "Z", COLUMN_ID},
        NAME_COLUMNS,
        RANK_COLUMN,
    };
    int status = 0;
    BEGIN("workgroups", columns);
    for (unsigned i = 0; status == 0 && i < writer->summary->profiles->len; i++) {
        const struct profile *profile = writer->summary->profiles->pdata[i];
        if (row_ranking_count(profile->workgroups) > 0)
            head_profile(writer, profile, "Workgroup sizes");
        struct row_cursor cursor = {.ranking = profile->workgroups};
        const struct timing *timing = &cursor.at.row.timing;
        const uint32_t *size = cursor.at.row.shape.workgroup;
        while ((status = row_cursor_next(&cursor, writer->error)) > 0)
            RESULT_ROW(writer->result, PROCESS_VALUES(profile->process),
                       percent_of(timing->total_ns, profile->timing.total_ns), timing->total_ns,
                       SPREAD_VALUES(timing), CELL_IF(size[0], size[0]), CELL_IF(size[1], size[1]),
                       CELL_IF(size[2], size[2]), NAME_VALUES(cursor.at),
                       RANK_OF(profile->process));
    }
    result_end(writer->result);
    return status;
}

static int write_memory(const struct summary_writer *writer)
{
    static const struct result_column columns[] = {
        PROCESS_COLUMNS("Rank", "Node", "PID"),
        {"category", "Category", COLUMN_TEXT},
        {"agent_type", "On", COLUMN_NAME},
        {"agent", "Agent", COLUMN_ID},
        {"allocations", "Allocations", COLUMN_COUNT},
        {"frees", "Frees", COLUMN_COUNT},
        {"allocated_bytes", "Allocated", COLUMN_BYTES},
        {"peak_bytes", "Peak", COLUMN_BYTES},
        {"unfreed_bytes", "Never freed", COLUMN_BYTES},
        RANK_COLUMN,
        {"allocator", "Allocator", COLUMN_TEXT},
    };
    const GPtrArray *all = writer->summary->memory;
    BEGIN("memory", columns);
    if (all->len > 0)
        HEADING("Memory");
    for (unsigned i = 0; i < all->len; i++) {
        const struct memory_use *held = all->pdata[i];
        RESULT_ROW(writer->result, PROCESS_VALUES(held->process), channel_names[held->key.kind],
                   CELL_IF(!g_str_equal(held->agent_type, EVENT_NO_TEXT), held->agent_type),
                   cell_of_id(held->key.agent), held->allocations, held->frees,
                   held->allocated_bytes, held->peak_bytes, held->unfreed_bytes,
                   RANK_OF(held->process), held->is_framework ? "framework" : "driver");
    }
    result_end(writer->result);
    return 0;
}

const char *process_title(const struct summary_writer *writer,
                          const struct summary_process *process)
{
    const char *node = node_name(writer, process->node);
    bool has_rank = process->rank != EVENT_UNKNOWN;
    return result_printf(writer->result, "%s %d%s%s", has_rank ? "rank" : "pid",
                         has_rank ? process->rank : process->key.pid, node ? " on " : "",
                         node ? node : "");
}

static int write_outliers(const struct summary_writer *writer, const char *key, const char *title,
                          const struct row_ranking *ranking, uint64_t count)
{
    static const struct result_column columns[] = {
        PROCESS_COLUMNS("Rank", "Node", "PID"),
        {"tid", NULL, COLUMN_ID},
        {"category", NULL, COLUMN_TEXT},
        {"agent", "GPU", COLUMN_ID},
        {"start_ns", "Start (ns)", COLUMN_TIME | COLUMN_MINOR},
        {"duration_ns", "Took", COLUMN_DURATION},
        {"median_ns", "Median", COLUMN_DURATION},
        {"calls", "Calls", COLUMN_COUNT | COLUMN_MINOR},
        {"shape", NULL, COLUMN_TEXT},
        {"name", "Name", COLUMN_NAME},
        RANK_COLUMN,
    };
    struct result *result = writer->result;
    BEGIN(key, columns);
    HEADING("%s: %s", title, count ? label_count(count).text : "none");
    struct row_cursor cursor = {.ranking = ranking};
    const struct summary_row *row = &cursor.at.row;
    int status;
    while ((status = row_cursor_next(&cursor, writer->error)) > 0 && cursor.at.name) {
        const char *shape = result_take(result, call_shape_describe(&row->shape));
        g_autoptr(GString) details = g_string_new(process_title(writer, row->process));
        if (row->shape.agent != EVENT_UNKNOWN)
            g_string_append_printf(details, ", GPU %d", row->shape.agent);
        if (shape)
            g_string_append_printf(details, ", %s", shape);
        RESULT_ROW(result, PROCESS_VALUES(row->process), row->call.tid, row->category->name,
                   cell_of_id(row->shape.agent), row->call.start_ns, row->call.duration_ns,
                   row->median_ns, row->timing.calls, shape,
                   name_of(writer, &cursor.at, details->str), RANK_OF(row->process));
    }
    result_end(result);
    return MIN(status, 0);
}

static int write_slow_calls(const struct summary_writer *writer)
{
    const struct outliers *outliers = &writer->summary->outliers;
    RESULT_FIELD(writer->result, "slow_call_count", outliers->slow_calls);
    return write_outliers(writer, "slow_calls", "Slow calls", outliers->slow, outliers->slow_calls);
}

static int write_first_calls(const struct summary_writer *writer)
{
    const struct row_ranking *first = writer->summary->outliers.first;
    uint64_t count = row_ranking_count(first);
    RESULT_FIELD(writer->result, "first_call_count", count);
    return write_outliers(writer, "first_calls", "Slow first calls", first, count);
}

static int write_lagging(const struct summary_writer *writer)
{
    static const struct result_column columns[] = {
        PROCESS_COLUMNS("Rank", "Node", "PID"),
        {"process", "Process", COLUMN_TEXT | NOT_IN_TEXT | NOT_IN_JSON | NOT_IN_CSV},
        {"lag_ns", "Lag", COLUMN_DURATION},
        {"own_ns", "Own", COLUMN_DURATION | COLUMN_MINOR},
        {"typical_ns", "Typical", COLUMN_DURATION | COLUMN_MINOR},
        {"peers", "Peers", COLUMN_COUNT | COLUMN_MINOR},
        {"sign", "Sign", COLUMN_TEXT},
        {"command", "Command", COLUMN_NAME},
        RANK_COLUMN,
    };
    const GArray *lags = writer->summary->lags;
    BEGIN("lagging", columns);
    if (writer->summary->processes->len > 1)
        HEADING("Ranks that lag%s", lags->len ? "" : ": none");
    else
        HEADING("Ranks that lag: none, with only one process");
    for (unsigned i = 0; i < MIN(lags->len, writer->keys ? writer->top : UINT_MAX); i++) {
        const struct lag *lag = &g_array_index(lags, struct lag, i);
        const struct wording *sign = &lag_wordings[lag->kind];
        RESULT_ROW(writer->result, PROCESS_VALUES(lag->process),
                   process_title(writer, lag->process), lag->lag_ns, lag->own_ns, lag->typical_ns,
                   lag->peers, result_is_for_people(writer->result) ? sign->words : sign->key,
                   lag->process->command, RANK_OF(lag->process));
    }
    result_end(writer->result);
    return 0;
}

static int write_findings(const struct summary_writer *writer)
{
    findings_write(writer->result, writer->suite->findings);
    return 0;
}

static int write_gpu_time(const struct summary_writer *writer)
{
    gpu_time_write(writer->result, writer->suite->gpu_time, 0);
    return 0;
}

static int write_steps(const struct summary_writer *writer)
{
    steps_write(writer->result, writer->suite->steps, writer->top, true);
    return 0;
}

static int write_ranges(const struct summary_writer *writer)
{
    return ranges_write(writer->result, writer->suite->ranges, writer->error);
}

#define SECTION_WRITER(name) write_##name,

int summary_write_section(const struct summary_writer *writer, enum summary_section section)
{
    static int (*const writers[])(const struct summary_writer *) = {
        SUMMARY_SECTIONS(SECTION_WRITER)};
    return writers[section](writer);
}
