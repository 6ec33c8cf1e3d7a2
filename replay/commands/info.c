#include <inttypes.h>
#include <stdio.h>

#include "replay/cli/print.h"
#include "replay/cli/watch.h"
#include "replay/commands/commands.h"
#include "replay/commands/inventory.h"
#include "replay/input/reader.h"

enum {
    TEMP_DIR,
    JSON,
};

static const struct option_spec options[] = {
    [TEMP_DIR] = TEMP_DIR_OPTION("$TMPDIR, else /var/tmp"),
    [JSON] = JSON_OPTION,
};

struct info {
    const char *input, *temp_dir;
    struct progress *progress;
    struct reader *reader; /* Owned. */
    struct inventory inventory;
};

static int gather(void *context, struct error *error)
{
    struct info *info = context;
    info->reader = reader_open(info->input, error);
    if (!info->reader || reader_load(info->reader, info->temp_dir, info->progress, error) < 0)
        return -1;
    progress_begin(info->progress, "counting", census_total_events(reader_census(info->reader)));
    const struct event *event;
    unsigned long steps = 0;
    int status;
    while ((status = reader_next(info->reader, &event, error)) > 0) {
        inventory_add(&info->inventory, event);
        if (progress_step(info->progress, &steps, error) < 0)
            return -1;
    }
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

static void print_text(const struct info *info, GPtrArray *tallies)
{
    const struct census *census = reader_census(info->reader);
    print_line("%s: %s of activity, %s events to replay", info->input,
               label_duration(census->last_ns - census->first_ns).text,
               label_count(census_total_events(census)).text);
    for (unsigned i = 0; i < info->inventory.facts->len; i++)
        print_fact(&g_array_index(info->inventory.facts, struct event, i));
    putchar('\n');
    print_line("%-44s %12s %18s %18s", "Channel: category", "Rows", "First (ns)", "Last (ns)");
    for (unsigned i = 0; i < tallies->len; i++)
        print_tally(tallies->pdata[i]);
    putchar('\n');
    print_account(census);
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

static void document_tallies(json_object *list, GPtrArray *tallies)
{
    static const struct {
        const char *list, *number;
    } keys[] = {
        [ROW_THREAD] = {"threads", "tid"},
        [ROW_QUEUE] = {"queues", "queue_id"},
        [ROW_STREAM] = {"streams", "stream_id"},
    };
    json_object *parts[G_N_ELEMENTS(keys)] = {[ROW_TOTAL] = list};
    for (unsigned i = 0; i < tallies->len; i++) {
        const struct tally *tally = tallies->pdata[i];
        json_object *entry = document_element(parts[tally->kind]);
        if (tally->kind == ROW_TOTAL) {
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

static void print_json(const struct info *info, GPtrArray *tallies)
{
    const struct census *census = reader_census(info->reader);
    const GArray *facts = info->inventory.facts;
    json_object *document = json_object_new_object();
    document_text(document, "status", census_total_rejected(census) ? "partial" : "complete");
    document_text(document, "input", info->input);
    document_count(document, "events", census_total_events(census));
    document_count(document, "first_ns", census->first_ns);
    document_count(document, "last_ns", census->last_ns);
    document_facts(document_array(document, "runs"), facts, EVENT_rocm_info_run);
    document_facts(document_array(document, "nodes"), facts, EVENT_rocm_info_node);
    document_facts(document_array(document, "processes"), facts, EVENT_rocm_info_process);
    document_facts(document_array(document, "agents"), facts, EVENT_rocm_info_agent);
    document_tallies(document_array(document, "categories"), tallies);
    document_account(document, census);
    document_print(document);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    struct info info = {.input = arguments->operands[0], .progress = watch_begin()};
    inventory_init(&info.inventory);
    info.temp_dir = choose_temp_dir(given[TEMP_DIR], NULL, error);

    enum exit_status status;
    if (!info.temp_dir || watch_run(gather, &info, error) < 0) {
        error_add(error, "cannot read %s", info.input);
        status = report_failure(given[JSON], error);
    } else {
        g_autoptr(GPtrArray) tallies = inventory_sorted(&info.inventory);
        (given[JSON] ? print_json : print_text)(&info, tallies);
        status = census_total_rejected(reader_census(info.reader)) ? EXIT_PARTIAL : EXIT_COMPLETE;
    }
    inventory_clear(&info.inventory);
    reader_close(info.reader);
    return status;
}

const struct command info_command = {
    .name = "info",
    .summary = "Say what a database holds.",
    .operands = {"DATABASE"},
    .description = "Show a database's writer, host, processes and GPUs, and for each category the\n"
                   "rows and the time range of each thread, queue and stream. It needs no daemon.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .epilogue = "Exit status: 0 every row is sound; 3 a replay would reject some rows; 1 the\n"
                "database cannot be read; 2 wrong usage.",
    .run = run,
};
