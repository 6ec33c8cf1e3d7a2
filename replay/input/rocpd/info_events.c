#include "replay/input/rocpd/info_events.h"

#include <string.h>

#include "replay/base/text.h"

enum {
    TEXTS_MAX = 6
};

struct info_writer {
    const struct catalog *catalog;
    struct db_worker *worker;
    struct event event;
    unsigned texts_used;
    char texts[TEXTS_MAX][EVENT_TEXT_MAX + 1];
};

static struct event *begin(struct info_writer *writer, enum event_type type,
                           const struct db_value *pid)
{
    writer->texts_used = 0;
    writer->event.type = type;
    if (pid)
        writer->event.pid = catalog_pid(writer->catalog, pid, writer->worker->stats);
    return &writer->event;
}

static const char *clean(struct info_writer *writer, const struct db_value *value, size_t limit)
{
    return db_clean_text(writer->texts[writer->texts_used++], limit, value, writer->worker->stats);
}

static const char *short_text(struct info_writer *writer, const struct db_value *value)
{
    return clean(writer, value, EVENT_NAME_MAX);
}

static void store(struct info_writer *writer)
{
    struct db_worker *worker = writer->worker;
    worker->has_failed =
        worker->has_failed || event_sink_take(worker->sink, &writer->event, worker->error) < 0;
}

/* Moves the next piece of `*rest` into `piece`. */
static const char *take_piece(char *piece, const char **rest)
{
    size_t size = text_prefix(*rest, EVENT_TEXT_MAX);
    *(char *)mempcpy(piece, *rest, size) = '\0';
    *rest += size;
    return piece;
}

static uint32_t count_pieces(const char *text)
{
    uint32_t count = 0;
    for (; *text; text += text_prefix(text, EVENT_TEXT_MAX))
        count++;
    return count;
}

static void store_kernel_symbol(struct info_writer *writer,
                                const struct info_kernel_symbol_row *row)
{
    const struct db_value *shown = &row->display_name;
    const struct db_value *mangled = &row->kernel_name;
    const struct db_value *name = shown->size ? shown : mangled;
    struct event *event = begin(writer, EVENT_rocm_info_kernel_symbol, &row->pid);
    event->kernel_id = db_number_or(&row->id, EVENT_UNKNOWN);
    event->code_object_id = db_number_or(&row->code_object_id, EVENT_UNKNOWN);
    event->sgpr_count = (uint32_t)db_number_or(&row->sgpr_count, 0);
    event->arch_vgpr_count = (uint32_t)db_number_or(&row->arch_vgpr_count, 0);
    event->accum_vgpr_count = (uint32_t)db_number_or(&row->accum_vgpr_count, 0);
    event->private_segment_size = (uint32_t)db_number_or(&row->private_segment_size, 0);
    event->group_segment_size = (uint32_t)db_number_or(&row->group_segment_size, 0);
    /* This cut is not counted, because the pieces below hold the whole name. */
    text_clean(writer->texts[0], EVENT_NAME_MAX, name->text, name->size);
    event->name = writer->texts[0];

    g_autofree char *whole_shown = text_clean_whole(shown->text, shown->size);
    g_autofree char *whole_mangled = text_clean_whole(mangled->text, mangled->size);
    const char *rest_shown = whole_shown;
    const char *rest_mangled = whole_mangled;
    uint32_t pieces = MAX(count_pieces(whole_shown), count_pieces(whole_mangled));
    event->pieces = MAX(pieces, 1);
    for (event->piece = 1; event->piece <= event->pieces; event->piece++) {
        event->display_name = take_piece(writer->texts[1], &rest_shown);
        event->kernel_name = take_piece(writer->texts[2], &rest_mangled);
        store(writer);
    }
}

static void store_pmc(struct info_writer *writer, const struct info_pmc_row *row)
{
    struct event *event = begin(writer, EVENT_rocm_info_counter, &row->pid);
    const struct catalog_agent *agent =
        catalog_agent(writer->catalog, &row->agent_id, writer->worker->stats);
    event->counter_id = db_number_or(&row->id, EVENT_UNKNOWN);
    event->agent = agent->number;
    event->agent_type = agent->type;
    event->name = short_text(writer, &row->name);
    event->symbol = short_text(writer, &row->symbol);
    event->units = short_text(writer, &row->units);
    event->description = clean(writer, &row->description, EVENT_TEXT_MAX);
    store(writer);
}

static void store_row(struct info_writer *writer, enum rocpd_kind kind, const union rocpd_row *row)
{
    struct event *event = &writer->event;
    switch (kind) {
    case TABLE_info_node:
        begin(writer, EVENT_rocm_info_node, NULL);
        event->hostname = short_text(writer, &row->info_node.hostname);
        event->machine_id = short_text(writer, &row->info_node.machine_id);
        event->system_name = short_text(writer, &row->info_node.system_name);
        event->release = short_text(writer, &row->info_node.release);
        event->version = short_text(writer, &row->info_node.version);
        event->hardware_name = short_text(writer, &row->info_node.hardware_name);
        break;
    case TABLE_info_process:
        begin(writer, EVENT_rocm_info_process, &row->info_process.id);
        event->ppid = db_small_id(&row->info_process.ppid);
        event->command = clean(writer, &row->info_process.command, EVENT_TEXT_MAX);
        break;
    case TABLE_info_thread:
        begin(writer, EVENT_rocm_info_thread, &row->info_thread.pid);
        event->tid = db_number_or(&row->info_thread.tid, EVENT_UNKNOWN);
        event->name = short_text(writer, &row->info_thread.name);
        break;
    case TABLE_info_agent:
        begin(writer, EVENT_rocm_info_agent, &row->info_agent.pid);
        event->agent = db_small_id(&row->info_agent.type_index);
        event->agent_type = short_text(writer, &row->info_agent.type);
        event->name = short_text(writer, &row->info_agent.name);
        event->product_name = short_text(writer, &row->info_agent.product_name);
        event->vendor_name = short_text(writer, &row->info_agent.vendor_name);
        event->absolute_index = db_small_id(&row->info_agent.absolute_index);
        event->logical_index = db_small_id(&row->info_agent.logical_index);
        break;
    case TABLE_info_queue:
        begin(writer, EVENT_rocm_info_queue, &row->info_queue.pid);
        event->queue_id = db_number_or(&row->info_queue.id, EVENT_UNKNOWN);
        event->name = short_text(writer, &row->info_queue.name);
        break;
    case TABLE_info_stream:
        begin(writer, EVENT_rocm_info_stream, &row->info_stream.pid);
        event->stream_id = db_number_or(&row->info_stream.id, EVENT_UNKNOWN);
        event->name = short_text(writer, &row->info_stream.name);
        break;
    case TABLE_info_code_object:
        begin(writer, EVENT_rocm_info_code_object, &row->info_code_object.pid);
        event->code_object_id = db_number_or(&row->info_code_object.id, EVENT_UNKNOWN);
        event->agent =
            catalog_agent(writer->catalog, &row->info_code_object.agent_id, writer->worker->stats)
                ->number;
        event->uri = clean(writer, &row->info_code_object.uri, EVENT_TEXT_MAX);
        event->address = (uint64_t)db_number_or(&row->info_code_object.load_base, 0);
        event->size = (uint64_t)db_number_or(&row->info_code_object.load_size, 0);
        break;
    default:
        return;
    }
    store(writer);
}

void info_events_store(struct db_worker *worker, const struct catalog *catalog, uint32_t run)
{
    g_autofree struct info_writer *writer = g_new0(struct info_writer, 1);
    writer->catalog = catalog;
    writer->worker = worker;

    struct event *event = begin(writer, EVENT_rocm_info_run, NULL);
    event->run = run;
    event->guid = catalog->guid;
    event->writer = catalog->writer;
    event->schema_version = catalog->schema_version;
    store(writer);

    /* The metadata and the tracks give no event, and are read so that their damage is counted. */
    for (enum rocpd_kind kind = TABLE_metadata; kind <= TABLE_info_pmc; kind++) {
        const struct db_table *table = catalog->run->tables[kind];
        if (!table || kind == TABLE_string)
            continue;
        uint32_t unread = kind == TABLE_info_process ? DB_BIT(info_process_row, environment) : 0;
        g_autoptr(table_cursor) cursor = table_cursor_open(worker, table, ~unread);
        for (const union rocpd_row *row; (row = table_cursor_next(cursor));) {
            if (kind == TABLE_info_kernel_symbol)
                store_kernel_symbol(writer, &row->info_kernel_symbol);
            else if (kind == TABLE_info_pmc)
                store_pmc(writer, &row->info_pmc);
            else
                store_row(writer, kind, row);
        }
    }
}
