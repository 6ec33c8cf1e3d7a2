/* Writes what the info analysis found. */
#include <inttypes.h>

#include "replay/analysis/info/info.h"
#include "replay/base/label.h"

enum {
    /* Text shows this many of a category's threads, of its queues and of its streams. */
    PARTS_SHOWN = 16
};

static const char *const part_keys[] = {
    [COUNT_THREAD] = "threads", [COUNT_QUEUE] = "queues", [COUNT_STREAM] = "streams"};

static const char *or_else(const char *text, const char *fallback)
{
    return g_str_equal(text, EVENT_NO_TEXT) ? fallback : text;
}

static void describe_fact(struct result *result, const struct event *fact)
{
    if (fact->type == EVENT_rocm_info_run)
        result_line(
            result, "Run %u%s: written by %s, schema %s, GUID %s", fact->run,
            fact->rank == EVENT_UNKNOWN ? "" : result_printf(result, " (rank %d)", fact->rank),
            fact->writer, or_else(fact->schema_version, "unknown"), or_else(fact->guid, "unknown"));
    else if (fact->type == EVENT_rocm_info_node)
        result_line(result, "  Host: %s %s %s", or_else(fact->hostname, "unknown"),
                    or_else(fact->system_name, ""), or_else(fact->release, ""));
    else if (fact->type == EVENT_rocm_info_process)
        result_line(result, "  Process %d: %s", fact->pid, fact->command);
    else
        result_line(result, "  %s %d: %s%s%s", or_else(fact->agent_type, "unknown"), fact->agent,
                    or_else(fact->name, ""), g_str_equal(fact->name, EVENT_NO_TEXT) ? "" : " ",
                    g_str_equal(fact->name, fact->product_name) ? ""
                                                                : or_else(fact->product_name, ""));
}

static const char *count_title(struct result *result, const struct row_count *count)
{
    if (count->scope == COUNT_TOTAL)
        return result_printf(result, "%s: %s", channel_names[count->channel],
                             or_else(count->category, "unknown"));
    if (count->scope == COUNT_QUEUE)
        return result_printf(result, "  pid %d, GPU %d, queue %" PRId64, count->pid, count->agent,
                             count->number);
    return result_printf(result, "  pid %d, %s %" PRId64, count->pid,
                         count->scope == COUNT_THREAD ? "thread" : "stream", count->number);
}

/* Its columns have fixed widths, so that the tables of all nodes line up. */
static void describe_node(struct result *result, const struct node_contents *contents,
                          const struct driver *driver)
{
    bool is_only = driver->inputs->nodes->len == 1;
    result_line(result, "%s%s: %s of activity, %s to replay", is_only ? "" : "Node ",
                is_only ? result_take(result, driver_title(driver)) : contents->node->name,
                label_duration(contents->span.last_ns - contents->span.first_ns).text,
                label_many(contents->events, "event").text);
    for (unsigned i = 0; i < contents->facts->len; i++)
        describe_fact(result, &g_array_index(contents->facts, struct event, i));
    result_heading(result, "%-44s %12s %18s %18s", "Channel: category", "Rows", "First (ns)",
                   "Last (ns)");
    struct row_count **counts = (struct row_count **)contents->counts->pdata;
    for (unsigned i = 0, alike = 0; i < contents->counts->len; i++) {
        const struct row_count *count = counts[i];
        if (++alike <= PARTS_SHOWN)
            result_line(result, "%-44s %12s %18" PRIu64 " %18" PRIu64, count_title(result, count),
                        label_count(count->rows).text, count->first_ns, count->last_ns);
        if (i + 1 < contents->counts->len && counts[i + 1]->scope == count->scope)
            continue;
        if (alike > PARTS_SHOWN)
            result_line(result, "  %s more %s; JSON and CSV list all",
                        label_count(alike - PARTS_SHOWN).text, part_keys[count->scope]);
        alike = 0;
    }
    result_blank_line(result);
}

/* An object for each info event of one type, with the event's own fields. */
static void write_facts(struct result *result, const char *key, const GPtrArray *nodes,
                        enum event_type type)
{
    result_list(result, key);
    for (unsigned node = 0; node < nodes->len; node++) {
        const GArray *facts = ((const struct node_contents *)nodes->pdata[node])->facts;
        for (unsigned i = 0; i < facts->len; i++) {
            const struct event *fact = &g_array_index(facts, struct event, i);
            if (fact->type != type)
                continue;
            result_object(result, NULL);
            for (const struct field *field = event_classes[type].fields; field->name; field++) {
                union field_value value = field_read(field, fact);
                result_field(result, field->name,
                             field->type == FIELD_text ? CELL(value.text)
                                                       : CELL((int64_t)value.number));
            }
            result_end(result);
        }
    }
    result_end(result);
}

#define OPTIONAL_COLUMN(key, kind)          \
    {                                       \
        key, NULL, (kind) | COLUMN_OPTIONAL \
    }

static const struct result_column count_columns[] = {
    OPTIONAL_COLUMN("node", COLUMN_TEXT),     OPTIONAL_COLUMN("channel", COLUMN_TEXT),
    OPTIONAL_COLUMN("category", COLUMN_TEXT), OPTIONAL_COLUMN("run", COLUMN_ID),
    OPTIONAL_COLUMN("pid", COLUMN_ID),        OPTIONAL_COLUMN("tid", COLUMN_ID),
    OPTIONAL_COLUMN("agent", COLUMN_ID),      OPTIONAL_COLUMN("queue_id", COLUMN_ID),
    OPTIONAL_COLUMN("stream_id", COLUMN_ID),  {"rows", NULL, COLUMN_COUNT},
    {"first_ns", NULL, COLUMN_TIME},          {"last_ns", NULL, COLUMN_TIME},
};

static void write_count(struct result *result, const struct node *node,
                        const struct row_count *count)
{
    bool is_csv = result_format(result) == OUTPUT_CSV;
    bool is_part = count->scope != COUNT_TOTAL;
    bool is_named = is_csv || !is_part;
    RESULT_ROW(result, CELL_IF(is_named, node->name),
               CELL_IF(is_named, channel_names[count->channel]),
               CELL_IF(is_named, is_csv ? or_else(count->category, NULL) : count->category),
               CELL_IF(is_part, count->run), CELL_IF(is_part, count->pid),
               CELL_IF(count->scope == COUNT_THREAD, count->number),
               CELL_IF(count->scope == COUNT_QUEUE, count->agent),
               CELL_IF(count->scope == COUNT_QUEUE, count->number),
               CELL_IF(count->scope == COUNT_STREAM, count->number), count->rows, count->first_ns,
               count->last_ns);
}

/* CSV has a flat row for each count. JSON nests the parts of a category within its total. */
static void write_counts(struct result *result, const struct node_contents *contents)
{
    struct row_count **count = (struct row_count **)contents->counts->pdata;
    bool nests = result_format(result) == OUTPUT_JSON;
    for (unsigned i = 0; i < contents->counts->len;) {
        write_count(result, contents->node, count[i++]);
        for (enum count_scope scope = COUNT_THREAD; nests && scope <= COUNT_STREAM; scope++) {
            RESULT_SECTION(result, part_keys[scope], count_columns);
            while (i < contents->counts->len && count[i]->scope == scope)
                write_count(result, contents->node, count[i++]);
            result_end(result);
        }
    }
}

void info_write(struct result *result, const GPtrArray *nodes, const struct driver *driver)
{
    static const struct result_column clock_columns[] = {
        {"node", NULL, COLUMN_TEXT},
        {"events", NULL, COLUMN_COUNT},
        {"first_ns", NULL, COLUMN_TIME},
        {"last_ns", NULL, COLUMN_TIME},
    };
    result_choose_csv(result, "categories");
    RESULT_FIELD(result, "events", read_stats_total_events(&driver->stats));
    RESULT_FIELD(result, "first_ns", driver->stats.kept.first_ns);
    RESULT_FIELD(result, "last_ns", driver->stats.kept.last_ns);
    RESULT_SECTION(result, "clocks", clock_columns);
    for (unsigned i = 0; i < nodes->len; i++) {
        const struct node_contents *contents = nodes->pdata[i];
        RESULT_ROW(result, contents->node->name, contents->events, contents->span.first_ns,
                   contents->span.last_ns);
        describe_node(result, contents, driver);
    }
    result_end(result);
    write_facts(result, "runs", nodes, EVENT_rocm_info_run);
    write_facts(result, "nodes", nodes, EVENT_rocm_info_node);
    write_facts(result, "processes", nodes, EVENT_rocm_info_process);
    write_facts(result, "agents", nodes, EVENT_rocm_info_agent);
    RESULT_SECTION(result, "categories", count_columns);
    for (unsigned i = 0; i < nodes->len; i++)
        write_counts(result, nodes->pdata[i]);
    result_end(result);
}
