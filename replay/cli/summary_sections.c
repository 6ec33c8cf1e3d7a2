#include "replay/cli/summary_sections.h"

#include "replay/analysis/kernel_names.h"
#include "replay/base/print.h"
#include "replay/render/document.h"

/* clang-format off */

#define TEXT(value) {.text = (value)}
#define NUMBER(value) {.number = (int64_t)(value)}
#define NUMBER_IF(has_it, value) {.number = (has_it) ? (int64_t)(value) : TABLE_NO_NUMBER}
#define REAL(value) {.real = (value)}
#define AGENT(agent) NUMBER_IF((agent) != EVENT_UNKNOWN, agent)

/* Each list of columns has a list of values. A heading of NULL hides a column from people. */

#define PROCESS_COLUMNS(node, pid) \
    {"node", node, COLUMN_TEXT}, {"run", NULL, COLUMN_ID}, {"pid", pid, COLUMN_ID}
#define PROCESS_VALUES(process) \
    TEXT((process) ? node_name(page, (process)->node) : NULL), \
    NUMBER_IF(process, (process)->place.run), NUMBER_IF(process, (process)->place.pid)

#define SPREAD_COLUMNS \
    {"mean_ns", "Mean", COLUMN_DURATION}, {"min_ns", "Min", COLUMN_DURATION}, \
    {"max_ns", "Max", COLUMN_DURATION}
#define SPREAD_VALUES(timing) \
    NUMBER(timing_mean_ns(timing)), NUMBER((timing)->min_ns), NUMBER((timing)->max_ns)

#define NAME_COLUMNS {"rows", NULL, COLUMN_COUNT}, {"name", "Name", COLUMN_NAME}

/* clang-format on */

#define BEGIN(page, columns) sheet_begin((page)->sheet, (page)->key, columns, G_N_ELEMENTS(columns))

struct page {
    struct sheet *sheet;
    const char *key;
    const struct findings *findings;
    bool is_text;
};

/* People need not be told the only node's name in every row. */
static const char *node_name(const struct page *page, const struct summary_node *node)
{
    return page->is_text && page->findings->nodes->len == 1 ? NULL : node->name;
}

static char *name_of(const struct page *page, const struct subject *subject)
{
    if (!page->is_text || !subject->category ||
        subject->category->channel != CHANNEL_kernel_dispatch)
        return g_strdup(subject->name);
    return (page->sheet->shows_full_names ? kernel_name_whole : kernel_name_brief)(subject->name);
}

/* A row of a ranking, or after them all the sum of the others, which has no subject. */
struct line {
    const struct subject *subject;
    const struct timing *timing;
    uint64_t rows;
    char *name; /* Owned. */
};

static bool next_line(const struct page *page, const struct ranking *ranking, unsigned index,
                      struct line *line)
{
    g_clear_pointer(&line->name, g_free);
    if (index < ranking->rows->len) {
        const struct ranked *row = ranking->rows->pdata[index];
        *line = (struct line){&row->subject, &row->timing, 1, name_of(page, &row->subject)};
        return true;
    }
    if (index > ranking->rows->len || !ranking->other_rows)
        return false;
    *line = (struct line){NULL, &ranking->others, ranking->other_rows, NULL};
    if (page->is_text)
        line->name = g_strdup_printf("(%s more)", label_count(line->rows).text);
    return true;
}

static void write_engines(const struct page *page)
{
    static const struct table_column columns[] = {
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
    };
    const GPtrArray *engines = page->findings->engines;
    BEGIN(page, columns);
    sheet_group(page->sheet, "GPUs and copy engines%s", engines->len ? "" : ": no kernel or copy");
    for (unsigned i = 0; i < engines->len; i++) {
        const struct engine *engine = engines->pdata[i];
        const struct device *device = engine->device;
        const struct wording *kind = &engine_wordings[engine->place.kind];
        uint64_t span_ns = engine_span_ns(engine);
        SHEET_ADD(
            page->sheet, TEXT(node_name(page, engine->node)), AGENT(device->agent),
            AGENT(page->is_text && !device->has_namesake ? EVENT_UNKNOWN : device->absolute_index),
            TEXT(page->is_text ? kind->words : kind->key),
            REAL(percent_of(engine->busy_ns, span_ns)), NUMBER(engine->busy_ns),
            NUMBER(span_ns - engine->busy_ns), NUMBER(span_ns), NUMBER(engine->operations),
            NUMBER(engine->work.first_ns), NUMBER(engine->work.last_ns));
    }
}

static const char *activity_kind(const struct subject *subject)
{
    if (!subject || subject->category)
        return "work";
    return g_str_equal(subject->name, ENGINE_EDGES) ? "edges" : "gap";
}

static void write_activity(const struct page *page)
{
    static const struct table_column columns[] = {
        {"node", NULL, COLUMN_TEXT},
        {"agent", NULL, COLUMN_ID},
        {"absolute_index", NULL, COLUMN_ID},
        {"engine", NULL, COLUMN_TEXT},
        {"kind", NULL, COLUMN_TEXT},
        {"percent", "Share", COLUMN_PERCENT},
        {"total_ns", "Time", COLUMN_DURATION},
        {"calls", "Calls", COLUMN_COUNT},
        SPREAD_COLUMNS,
        {"size_bytes", "Size", COLUMN_BYTES},
        NAME_COLUMNS,
    };
    BEGIN(page, columns);
    for (unsigned i = 0; i < page->findings->engines->len; i++) {
        const struct engine *engine = page->findings->engines->pdata[i];
        const char *node = node_name(page, engine->node);
        uint64_t span_ns = engine_span_ns(engine);
        g_autofree char *title = engine_title(engine);
        sheet_group(page->sheet, "%s%s%s: %.1f%% busy", node ? node : "", node ? ", " : "", title,
                    span_ns ? percent_of(engine->busy_ns, span_ns) : 0);
        struct line line = {0};
        for (unsigned row = 0; next_line(page, &engine->ranking, row, &line); row++) {
            uint64_t size = line.subject ? line.subject->shape.size : 0;
            SHEET_ADD(
                page->sheet, TEXT(node), AGENT(engine->device->agent),
                AGENT(engine->device->absolute_index),
                TEXT(engine_wordings[engine->place.kind].key), TEXT(activity_kind(line.subject)),
                REAL(percent_of(line.timing->total_ns, span_ns)), NUMBER(line.timing->total_ns),
                NUMBER(line.timing->calls), SPREAD_VALUES(line.timing), NUMBER_IF(size, size),
                NUMBER(line.rows), TEXT(line.name));
        }
    }
}

static bool has_bytes(const struct profile *profile)
{
    enum channel channel = profile->category->channel;
    return channel == CHANNEL_memory_copy || channel == CHANNEL_memory_allocation ||
           channel == CHANNEL_scratch_memory;
}

static void write_categories(const struct page *page)
{
    static const struct table_column columns[] = {
        PROCESS_COLUMNS("Node", "PID"),       {"category", "Category", COLUMN_NAME},
        {"calls", "Calls", COLUMN_COUNT},     {"total_ns", "Total", COLUMN_DURATION},
        {"self_ns", "Self", COLUMN_DURATION}, {"names", "Names", COLUMN_COUNT},
    };
    const GPtrArray *profiles = page->findings->profiles;
    BEGIN(page, columns);
    sheet_group(page->sheet, "Categories%s", profiles->len ? "" : ": nothing has a duration");
    for (unsigned i = 0; i < profiles->len; i++) {
        const struct profile *profile = profiles->pdata[i];
        SHEET_ADD(page->sheet, PROCESS_VALUES(profile->process), TEXT(profile->category->name),
                  NUMBER(profile->timing.calls), NUMBER(profile->timing.total_ns),
                  NUMBER(profile->timing.self_ns), NUMBER(ranking_count(&profile->names)));
    }
}

static void head_profile(const struct page *page, const struct profile *profile, const char *title)
{
    const struct summary_process *process = profile->process;
    g_autoptr(GString) heading = g_string_new(title);
    if (process)
        g_string_append_printf(heading, " of process %d", process->place.pid);
    if (process && node_name(page, process->node))
        g_string_append_printf(heading, " on %s", process->node->name);
    sheet_group(page->sheet, "%s: %s%s", heading->str,
                label_duration(profile->timing.total_ns).text,
                profile->category->is_repeat ? " (repeats other rows, and is not GPU time)" : "");
}

static double rate_of(const struct profile *profile, const struct timing *timing)
{
    if (profile->category->channel != CHANNEL_memory_copy || !timing->total_ns)
        return NAN;
    return (double)timing->bytes * 1e9 / (double)timing->total_ns;
}

static void write_profile(const struct page *page)
{
    static const struct table_column columns[] = {
        PROCESS_COLUMNS(NULL, NULL),
        {"category", NULL, COLUMN_TEXT},
        {"percent", "Share", COLUMN_PERCENT},
        {"total_ns", "Total", COLUMN_DURATION},
        {"self_ns", "Self", COLUMN_DURATION},
        {"calls", "Calls", COLUMN_COUNT},
        SPREAD_COLUMNS,
        {"stddev_ns", "Std dev", COLUMN_DURATION},
        {"bytes", "Bytes", COLUMN_BYTES},
        {"bytes_per_second", "Bandwidth", COLUMN_RATE},
        NAME_COLUMNS,
    };
    BEGIN(page, columns);
    for (unsigned i = 0; i < page->findings->profiles->len; i++) {
        const struct profile *profile = page->findings->profiles->pdata[i];
        bool shows_self = !page->is_text || profile->timing.self_ns != profile->timing.total_ns;
        head_profile(page, profile, profile->category->name);
        struct line line = {0};
        for (unsigned row = 0; next_line(page, &profile->names, row, &line); row++) {
            const struct timing *timing = line.timing;
            SHEET_ADD(page->sheet, PROCESS_VALUES(profile->process), TEXT(profile->category->name),
                      REAL(percent_of(timing->total_ns, profile->timing.total_ns)),
                      NUMBER(timing->total_ns), NUMBER_IF(shows_self, timing->self_ns),
                      NUMBER(timing->calls), SPREAD_VALUES(timing),
                      NUMBER(timing_deviation_ns(timing)),
                      NUMBER_IF(has_bytes(profile), timing->bytes), REAL(rate_of(profile, timing)),
                      NUMBER(line.rows), TEXT(line.name));
        }
    }
}

static void write_workgroups(const struct page *page)
{
    static const struct table_column columns[] = {
        PROCESS_COLUMNS(NULL, NULL),
        {"percent", "Share", COLUMN_PERCENT},
        {"total_ns", "Total", COLUMN_DURATION},
        {"calls", "Calls", COLUMN_COUNT},
        SPREAD_COLUMNS,
        {"workgroup_size_x", "X", COLUMN_ID},
        {"workgroup_size_y", "Y", COLUMN_ID},
        {"workgroup_size_z", "Z", COLUMN_ID},
        NAME_COLUMNS,
    };
    BEGIN(page, columns);
    for (unsigned i = 0; i < page->findings->profiles->len; i++) {
        const struct profile *profile = page->findings->profiles->pdata[i];
        if (profile->workgroups.rows->len > 0)
            head_profile(page, profile, "Workgroup sizes");
        struct line line = {0};
        for (unsigned row = 0; next_line(page, &profile->workgroups, row, &line); row++) {
            const uint32_t *size = line.subject ? line.subject->shape.workgroup : (uint32_t[3]){0};
            SHEET_ADD(page->sheet, PROCESS_VALUES(profile->process),
                      REAL(percent_of(line.timing->total_ns, profile->timing.total_ns)),
                      NUMBER(line.timing->total_ns), NUMBER(line.timing->calls),
                      SPREAD_VALUES(line.timing), NUMBER_IF(size[0], size[0]),
                      NUMBER_IF(size[1], size[1]), NUMBER_IF(size[2], size[2]), NUMBER(line.rows),
                      TEXT(line.name));
        }
    }
}

static void write_memory(const struct page *page)
{
    static const struct table_column columns[] = {
        PROCESS_COLUMNS("Node", "PID"),
        {"category", "Category", COLUMN_TEXT},
        {"agent_type", "On", COLUMN_NAME},
        {"agent", "Agent", COLUMN_ID},
        {"allocations", "Allocations", COLUMN_COUNT},
        {"frees", "Frees", COLUMN_COUNT},
        {"allocated_bytes", "Allocated", COLUMN_BYTES},
        {"peak_bytes", "Peak", COLUMN_BYTES},
        {"unfreed_bytes", "Never freed", COLUMN_BYTES},
    };
    const GPtrArray *all = page->findings->allocations;
    BEGIN(page, columns);
    if (all->len > 0)
        sheet_group(page->sheet, "Memory");
    for (unsigned i = 0; i < all->len; i++) {
        const struct allocations *held = all->pdata[i];
        SHEET_ADD(page->sheet, PROCESS_VALUES(held->process), TEXT(channel_names[held->place.kind]),
                  TEXT(g_str_equal(held->agent_type, EVENT_NO_TEXT) ? NULL : held->agent_type),
                  AGENT(held->place.agent), NUMBER(held->count), NUMBER(held->frees),
                  NUMBER(held->allocated_bytes), NUMBER(held->peak_bytes),
                  NUMBER(held->unfreed_bytes));
    }
}

static const struct table_column outlier_columns[] = {
    PROCESS_COLUMNS("Node", "PID"),
    {"tid", NULL, COLUMN_ID},
    {"category", NULL, COLUMN_TEXT},
    {"agent", "GPU", COLUMN_ID},
    {"start_ns", "Start (ns)", COLUMN_ID},
    {"duration_ns", "Took", COLUMN_DURATION},
    {"median_ns", "Median", COLUMN_DURATION},
    {"calls", "Calls", COLUMN_COUNT},
    {"shape", NULL, COLUMN_TEXT},
    {"name", "Name", COLUMN_NAME},
};

static void add_outliers(const struct page *page, const struct ranking *ranking)
{
    for (unsigned i = 0; i < ranking->rows->len; i++) {
        const struct ranked *row = ranking->rows->pdata[i];
        const struct summary_process *process = row->subject.owner;
        g_autofree char *shape = shape_describe(&row->subject);
        g_autofree char *name = name_of(page, &row->subject);
        SHEET_ADD(page->sheet, PROCESS_VALUES(process), NUMBER(row->occurrence.tid),
                  TEXT(row->subject.category->name), AGENT(row->subject.shape.agent),
                  NUMBER(row->occurrence.start_ns), NUMBER(row->occurrence.duration_ns),
                  NUMBER(row->median_ns), NUMBER(row->timing.calls), TEXT(shape), TEXT(name));
    }
}

static struct label count_or_none(uint64_t count)
{
    return count ? label_count(count) : (struct label){"none"};
}

static void write_slow_calls(const struct page *page)
{
    const struct outliers *outliers = &page->findings->outliers;
    BEGIN(page, outlier_columns);
    sheet_group(page->sheet, "Slow calls: %s", count_or_none(outliers->slow_calls).text);
    add_outliers(page, &outliers->slow);
    if (page->sheet->document)
        document_count(page->sheet->document, "slow_call_count", outliers->slow_calls);
}

static void write_first_calls(const struct page *page)
{
    const struct ranking *first = &page->findings->outliers.first;
    BEGIN(page, outlier_columns);
    sheet_group(page->sheet, "Slow first calls: %s", count_or_none(ranking_count(first)).text);
    add_outliers(page, first);
    if (page->sheet->document)
        document_count(page->sheet->document, "first_call_count", ranking_count(first));
}

static void write_lagging(const struct page *page)
{
    static const struct table_column columns[] = {
        PROCESS_COLUMNS("Node", "PID"),      {"lag_ns", "Lag", COLUMN_DURATION},
        {"own_ns", "Own", COLUMN_DURATION},  {"typical_ns", "Typical", COLUMN_DURATION},
        {"peers", "Peers", COLUMN_COUNT},    {"sign", "Sign", COLUMN_TEXT},
        {"command", "Command", COLUMN_NAME},
    };
    const GArray *lags = page->findings->lags;
    BEGIN(page, columns);
    if (page->findings->processes->len > 1)
        sheet_group(page->sheet, "Ranks that lag%s", lags->len ? "" : ": none");
    else
        sheet_group(page->sheet, "Ranks that lag: none, with only one process");
    for (unsigned i = 0; i < lags->len; i++) {
        const struct lag *lag = &g_array_index(lags, struct lag, i);
        const char *command = lag->process->command;
        const struct wording *sign = &lag_wordings[lag->kind];
        SHEET_ADD(page->sheet, PROCESS_VALUES(lag->process), NUMBER(lag->lag_ns),
                  NUMBER(lag->own_ns), NUMBER(lag->typical_ns), NUMBER(lag->peers),
                  TEXT(page->is_text ? sign->words : sign->key), TEXT(command));
    }
}

#define SECTION_NAME(name) #name,
#define SECTION_WRITER(name) write_##name,

const char *const section_names[SECTION_COUNT] = {SECTIONS(SECTION_NAME)};

void section_write(enum section section, struct sheet *sheet, const struct findings *findings)
{
    static void (*const writers[])(const struct page *) = {SECTIONS(SECTION_WRITER)};
    writers[section](
        &(struct page){sheet, section_names[section], findings, sheet->format == OUTPUT_TEXT});
    sheet_end(sheet);
}
