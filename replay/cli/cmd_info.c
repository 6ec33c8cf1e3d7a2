#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/cli/inventory.h"

enum {
    FORMAT,
    JSON,
};

static const struct option_spec options[] = {[FORMAT] = FORMAT_OPTION, [JSON] = JSON_OPTION};

/* What one node holds. Times of two nodes have nothing in common. */
struct holding {
    const struct node *node;
    struct read_stats stats; /* Only its events and their times. */
    struct inventory inventory;
};

static void holding_clear(void *holding)
{
    inventory_clear(&((struct holding *)holding)->inventory);
}

static int gather(struct reader *reader, void *holdings, struct error *error)
{
    struct holding holding = {.node = reader_node(reader),
                              .stats.kept = reader_stats(reader)->kept};
    memcpy(holding.stats.events, reader_stats(reader)->events, sizeof holding.stats.events);
    inventory_init(&holding.inventory);
    const struct event *event;
    int status;
    while ((status = reader_next(reader, &event, error)) > 0)
        inventory_add(&holding.inventory, event);
    g_array_append_val(holdings, holding);
    return status;
}

static const char *or_else(const char *text, const char *fallback)
{
    return g_str_equal(text, EVENT_NO_TEXT) ? fallback : text;
}

static const char *or_unknown(const char *text)
{
    return or_else(text, "unknown");
}

static void print_fact(const struct event *fact)
{
    if (fact->type == EVENT_rocm_info_run)
        print_line("Run %u: written by %s, schema %s, GUID %s", fact->run, fact->writer,
                   or_unknown(fact->schema_version), or_unknown(fact->guid));
    else if (fact->type == EVENT_rocm_info_node)
        print_line("  Host: %s %s %s", or_unknown(fact->hostname), or_else(fact->system_name, ""),
                   or_else(fact->release, ""));
    else if (fact->type == EVENT_rocm_info_process)
        print_line("  Process %d: %s", fact->pid, fact->command);
    else
        print_line("  %s %d: %s %s", or_unknown(fact->agent_type), fact->agent, fact->name,
                   g_str_equal(fact->name, fact->product_name) ? ""
                                                               : or_else(fact->product_name, ""));
}

static void print_tally(const struct tally *tally)
{
    g_autofree char *what = NULL;
    if (tally->kind == ROW_TOTAL)
        what =
            g_strdup_printf("%s: %s", channel_names[tally->channel], or_unknown(tally->category));
    else if (tally->kind == ROW_QUEUE)
        what = g_strdup_printf("  pid %d, GPU %d, queue %" PRId64, tally->pid, tally->agent,
                               tally->number);
    else
        what = g_strdup_printf("  pid %d, %s %" PRId64, tally->pid,
                               tally->kind == ROW_THREAD ? "thread" : "stream", tally->number);
    print_line("%-44s %12s %18" PRIu64 " %18" PRIu64, what, label_count(tally->count).text,
               tally->first_ns, tally->last_ns);
}

static void print_text(const struct reading *reading, const GArray *holdings)
{
    g_autofree char *title = reading_title(reading);
    for (unsigned node = 0; node < holdings->len; node++) {
        const struct holding *holding = &g_array_index(holdings, struct holding, node);
        const struct read_stats *stats = &holding->stats;
        const GArray *facts = holding->inventory.facts;
        bool is_only = reading->inputs->nodes->len == 1;
        print_line("%s%s: %s of activity, %s to replay", is_only ? "" : "Node ",
                   is_only ? title : holding->node->name,
                   label_duration(stats->kept.last_ns - stats->kept.first_ns).text,
                   label_many(read_stats_total_events(stats), "event").text);
        for (unsigned i = 0; i < facts->len; i++)
            print_fact(&g_array_index(facts, struct event, i));
        putchar('\n');
        print_line("%-44s %12s %18s %18s", "Channel: category", "Rows", "First (ns)", "Last (ns)");
        g_autoptr(GPtrArray) tallies = inventory_sorted(&holding->inventory);
        for (unsigned i = 0; i < tallies->len; i++)
            print_tally(tallies->pdata[i]);
        putchar('\n');
    }
    read_report_print(reading);
}

/* An element for each info event of one type, with the event's own fields. */
static void document_facts(json_object *list, const GArray *facts, enum event_type type)
{
    for (unsigned i = 0; i < facts->len; i++) {
        const struct event *fact = &g_array_index(facts, struct event, i);
        if (fact->type != type)
            continue;
        json_object *entry = document_element(list);
        for (const struct field *field = event_classes[type].fields; field->name; field++) {
            if (field->type == FIELD_text)
                document_text(entry, field->name, field_read(field, fact).text);
            else
                document_number(entry, field->name, (int64_t)field_read(field, fact).number);
        }
    }
}

static void document_extent(json_object *entry, const struct tally *tally)
{
    document_count(entry, "rows", tally->count);
    document_count(entry, "first_ns", tally->first_ns);
    document_count(entry, "last_ns", tally->last_ns);
}

static void document_tallies(json_object *list, const struct holding *holding)
{
    static const struct {
        const char *list, *number;
    } keys[] = {
        [ROW_THREAD] = {"threads", "tid"},
        [ROW_QUEUE] = {"queues", "queue_id"},
        [ROW_STREAM] = {"streams", "stream_id"},
    };
    g_autoptr(GPtrArray) tallies = inventory_sorted(&holding->inventory);
    json_object *parts[G_N_ELEMENTS(keys)] = {[ROW_TOTAL] = list};
    for (unsigned i = 0; i < tallies->len; i++) {
        const struct tally *tally = tallies->pdata[i];
        json_object *entry = document_element(parts[tally->kind]);
        if (tally->kind == ROW_TOTAL) {
            document_text(entry, "node", holding->node->name);
            document_text(entry, "channel", channel_names[tally->channel]);
            document_text(entry, "category", tally->category);
            document_extent(entry, tally);
            for (unsigned kind = ROW_THREAD; kind <= ROW_STREAM; kind++)
                parts[kind] = document_array(entry, keys[kind].list);
            continue;
        }
        document_count(entry, "run", tally->run);
        document_number(entry, "pid", tally->pid);
        if (tally->kind == ROW_QUEUE)
            document_number(entry, "agent", tally->agent);
        document_number(entry, keys[tally->kind].number, tally->number);
        document_extent(entry, tally);
    }
}

static void document_range(json_object *object, const struct read_stats *stats)
{
    document_count(object, "events", read_stats_total_events(stats));
    document_count(object, "first_ns", stats->kept.first_ns);
    document_count(object, "last_ns", stats->kept.last_ns);
}

static void print_json(const struct reading *reading, const GArray *holdings)
{
    json_object *document = read_report_document(reading);
    document_range(document, &reading->stats);
    json_object *clocks = document_array(document, "clocks");
    json_object *runs = document_array(document, "runs");
    json_object *nodes = document_array(document, "nodes");
    json_object *processes = document_array(document, "processes");
    json_object *agents = document_array(document, "agents");
    json_object *categories = document_array(document, "categories");
    for (unsigned i = 0; i < holdings->len; i++) {
        const struct holding *holding = &g_array_index(holdings, struct holding, i);
        const GArray *facts = holding->inventory.facts;
        json_object *clock = document_element(clocks);
        document_text(clock, "node", holding->node->name);
        document_range(clock, &holding->stats);
        document_facts(runs, facts, EVENT_rocm_info_run);
        document_facts(nodes, facts, EVENT_rocm_info_node);
        document_facts(processes, facts, EVENT_rocm_info_process);
        document_facts(agents, facts, EVENT_rocm_info_agent);
        document_tallies(categories, holding);
    }
    document_print(document);
}

static int64_t number_if(bool applies, int64_t number)
{
    return applies ? number : TABLE_NO_NUMBER;
}

static void print_csv(const struct reading *reading, const GArray *holdings)
{
    static const struct table_column columns[] = {
        {"node", NULL, COLUMN_TEXT},     {"channel", NULL, COLUMN_TEXT},
        {"category", NULL, COLUMN_TEXT}, {"run", NULL, COLUMN_ID},
        {"pid", NULL, COLUMN_ID},        {"tid", NULL, COLUMN_ID},
        {"agent", NULL, COLUMN_ID},      {"queue_id", NULL, COLUMN_ID},
        {"stream_id", NULL, COLUMN_ID},  {"rows", NULL, COLUMN_COUNT},
        {"first_ns", NULL, COLUMN_ID},   {"last_ns", NULL, COLUMN_ID},
    };
    struct table_rows *table = table_create(columns, G_N_ELEMENTS(columns));
    for (unsigned node = 0; node < holdings->len; node++) {
        const struct holding *holding = &g_array_index(holdings, struct holding, node);
        g_autoptr(GPtrArray) tallies = inventory_sorted(&holding->inventory);
        for (unsigned i = 0; i < tallies->len; i++) {
            const struct tally *tally = tallies->pdata[i];
            enum row_kind kind = tally->kind;
            table_add(table, (union table_value[]){
                                 {.text = holding->node->name},
                                 {.text = channel_names[tally->channel]},
                                 {.text = or_else(tally->category, NULL)},
                                 {.number = number_if(kind != ROW_TOTAL, tally->run)},
                                 {.number = number_if(kind != ROW_TOTAL, tally->pid)},
                                 {.number = number_if(kind == ROW_THREAD, tally->number)},
                                 {.number = number_if(kind == ROW_QUEUE, tally->agent)},
                                 {.number = number_if(kind == ROW_QUEUE, tally->number)},
                                 {.number = number_if(kind == ROW_STREAM, tally->number)},
                                 {.number = (int64_t)tally->count},
                                 {.number = (int64_t)tally->first_ns},
                                 {.number = (int64_t)tally->last_ns},
                             });
        }
    }
    table_print_csv(table);
    table_destroy(table);
    read_report_warn(reading);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    static void (*const printers[])(const struct reading *, const GArray *) = {
        [OUTPUT_TEXT] = print_text, [OUTPUT_JSON] = print_json, [OUTPUT_CSV] = print_csv};
    const char *const *given = arguments->options;
    enum output_format format;
    SCOPED_READING(reading);
    g_autoptr(GArray) holdings = g_array_new(FALSE, FALSE, sizeof(struct holding));
    g_array_set_clear_func(holdings, holding_clear);
    if (output_format_parse(given[FORMAT], given[JSON], &format, error) < 0 ||
        reading_parse(&reading, arguments, error) < 0)
        return EXIT_USAGE;
    if (reading_open(&reading, error) < 0 || reading_visit(&reading, gather, holdings, error) < 0)
        return report_failure(format == OUTPUT_JSON, error);
    printers[format](&reading, holdings);
    return reading_status(&reading);
}

const struct command info_command = {
    .name = "info",
    .summary = "Say what the inputs hold.",
    .operands = {INPUTS_OPERAND},
    .description = "Show each run's writer, host, processes and GPUs, and for each category the\n"
                   "rows and the time range of each thread, queue and stream. It needs no daemon.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .shared = &reading_options,
    .epilogue = EXIT_STATUS_HELP("failed") "\nExample:\n"
                                           "  rocm-lttng info run.db",
    .run = run,
};
