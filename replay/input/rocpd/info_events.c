#include "replay/input/rocpd/info_events.h"

#include <string.h>

#include "replay/base/text.h"

enum {
    TEXTS_MAX = 6
};

struct writer {
    const struct catalog *catalog;
    struct event_sink *sink;
    struct read_stats *stats;
    struct event event;
    unsigned texts_used;
    char texts[TEXTS_MAX][EVENT_TEXT_MAX + 1];
};

static struct event *begin(struct writer *writer, enum event_type type, const struct cell *pid)
{
    writer->texts_used = 0;
    writer->event.type = type;
    if (pid)
        writer->event.pid = catalog_pid(writer->catalog, pid, writer->stats);
    return &writer->event;
}

static const char *clean(struct writer *writer, const struct cell *cell, size_t limit)
{
    char *text = writer->texts[writer->texts_used++];
    read_stats_note_text(writer->stats, text_clean(text, limit, cell->text, cell->size));
    return text;
}

static const char *short_text(struct writer *writer, const struct cell *cell)
{
    return clean(writer, cell, EVENT_NAME_MAX);
}

static int store(struct writer *writer, struct error *error)
{
    return event_sink_take(writer->sink, &writer->event, error);
}

static int store_node(void *writer, const union row *row, struct error *error)
{
    struct event *event = begin(writer, EVENT_rocm_info_node, NULL);
    event->hostname = short_text(writer, &row->info_node.hostname);
    event->machine_id = short_text(writer, &row->info_node.machine_id);
    event->system_name = short_text(writer, &row->info_node.system_name);
    event->release = short_text(writer, &row->info_node.release);
    event->version = short_text(writer, &row->info_node.version);
    event->hardware_name = short_text(writer, &row->info_node.hardware_name);
    return store(writer, error);
}

static int store_process(void *writer, const union row *row, struct error *error)
{
    struct event *event = begin(writer, EVENT_rocm_info_process, &row->info_process.id);
    event->ppid = narrow_id(row->info_process.ppid.number);
    event->command = clean(writer, &row->info_process.command, EVENT_TEXT_MAX);
    return store(writer, error);
}

static int store_thread(void *writer, const union row *row, struct error *error)
{
    struct event *event = begin(writer, EVENT_rocm_info_thread, &row->info_thread.pid);
    event->tid = cell_or(&row->info_thread.tid, EVENT_UNKNOWN);
    event->name = short_text(writer, &row->info_thread.name);
    return store(writer, error);
}

static int store_agent(void *writer, const union row *row, struct error *error)
{
    struct event *event = begin(writer, EVENT_rocm_info_agent, &row->info_agent.pid);
    event->agent = narrow_id(row->info_agent.type_index.number);
    event->agent_type = short_text(writer, &row->info_agent.type);
    event->name = short_text(writer, &row->info_agent.name);
    event->product_name = short_text(writer, &row->info_agent.product_name);
    event->vendor_name = short_text(writer, &row->info_agent.vendor_name);
    event->absolute_index = narrow_id(row->info_agent.absolute_index.number);
    event->logical_index = narrow_id(row->info_agent.logical_index.number);
    return store(writer, error);
}

static int store_queue(void *writer, const union row *row, struct error *error)
{
    struct event *event = begin(writer, EVENT_rocm_info_queue, &row->info_queue.pid);
    event->queue_id = cell_or(&row->info_queue.id, EVENT_UNKNOWN);
    event->name = short_text(writer, &row->info_queue.name);
    return store(writer, error);
}

static int store_stream(void *writer, const union row *row, struct error *error)
{
    struct event *event = begin(writer, EVENT_rocm_info_stream, &row->info_stream.pid);
    event->stream_id = cell_or(&row->info_stream.id, EVENT_UNKNOWN);
    event->name = short_text(writer, &row->info_stream.name);
    return store(writer, error);
}

static int store_code_object(void *context, const union row *row, struct error *error)
{
    struct writer *writer = context;
    struct event *event = begin(writer, EVENT_rocm_info_code_object, &row->info_code_object.pid);
    event->code_object_id = cell_or(&row->info_code_object.id, EVENT_UNKNOWN);
    event->agent =
        catalog_agent(writer->catalog, &row->info_code_object.agent_id, writer->stats)->number;
    event->uri = clean(writer, &row->info_code_object.uri, EVENT_TEXT_MAX);
    event->address = (uint64_t)cell_or(&row->info_code_object.load_base, 0);
    event->size = (uint64_t)cell_or(&row->info_code_object.load_size, 0);
    return store(writer, error);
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

static int store_kernel_symbol(void *context, const union row *row, struct error *error)
{
    struct writer *writer = context;
    const struct cell *shown = &row->info_kernel_symbol.display_name;
    const struct cell *mangled = &row->info_kernel_symbol.kernel_name;
    const struct cell *name = shown->size ? shown : mangled;
    struct event *event =
        begin(writer, EVENT_rocm_info_kernel_symbol, &row->info_kernel_symbol.pid);
    event->kernel_id = cell_or(&row->info_kernel_symbol.id, EVENT_UNKNOWN);
    event->code_object_id = cell_or(&row->info_kernel_symbol.code_object_id, EVENT_UNKNOWN);
    event->sgpr_count = (uint32_t)cell_or(&row->info_kernel_symbol.sgpr_count, 0);
    event->arch_vgpr_count = (uint32_t)cell_or(&row->info_kernel_symbol.arch_vgpr_count, 0);
    event->accum_vgpr_count = (uint32_t)cell_or(&row->info_kernel_symbol.accum_vgpr_count, 0);
    event->private_segment_size =
        (uint32_t)cell_or(&row->info_kernel_symbol.private_segment_size, 0);
    event->group_segment_size = (uint32_t)cell_or(&row->info_kernel_symbol.group_segment_size, 0);
    /* Nothing is lost by this cut, so the census does not hear of it. */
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
        if (store(writer, error) < 0)
            return -1;
    }
    return 0;
}

static int store_counter(void *context, const union row *row, struct error *error)
{
    struct writer *writer = context;
    struct event *event = begin(writer, EVENT_rocm_info_counter, &row->info_pmc.pid);
    const struct agent *agent =
        catalog_agent(writer->catalog, &row->info_pmc.agent_id, writer->stats);
    event->counter_id = cell_or(&row->info_pmc.id, EVENT_UNKNOWN);
    event->agent = agent->number;
    event->agent_type = agent->type;
    event->name = short_text(writer, &row->info_pmc.name);
    event->symbol = short_text(writer, &row->info_pmc.symbol);
    event->units = short_text(writer, &row->info_pmc.units);
    event->description = clean(writer, &row->info_pmc.description, EVENT_TEXT_MAX);
    return store(writer, error);
}

/* Such a table is read only so that its damage is counted. */
static int store_nothing(void *writer G_GNUC_UNUSED, const union row *row G_GNUC_UNUSED,
                         struct error *error G_GNUC_UNUSED)
{
    return 0;
}

int info_events_store(sqlite3 *db, const struct catalog *catalog, uint32_t run,
                      struct event_sink *sink, struct error *error)
{
    static row_function *const storers[TABLE_KIND_COUNT] = {
        [TABLE_metadata] = store_nothing,
        [TABLE_track] = store_nothing,
        [TABLE_info_node] = store_node,
        [TABLE_info_process] = store_process,
        [TABLE_info_thread] = store_thread,
        [TABLE_info_agent] = store_agent,
        [TABLE_info_queue] = store_queue,
        [TABLE_info_stream] = store_stream,
        [TABLE_info_code_object] = store_code_object,
        [TABLE_info_kernel_symbol] = store_kernel_symbol,
        [TABLE_info_pmc] = store_counter,
    };
    g_autofree struct writer *writer = g_new0(struct writer, 1);
    writer->catalog = catalog;
    writer->sink = sink;
    writer->stats = &sink->stats;

    struct event *event = begin(writer, EVENT_rocm_info_run, NULL);
    event->run = run;
    event->guid = catalog->guid;
    event->writer = catalog->writer;
    event->schema_version = catalog->schema_version;
    if (store(writer, error) < 0)
        return -1;

    for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
        struct scan scan = {catalog->schema->tables[kind], storers[kind], writer,
                            .stats = writer->stats};
        if (storers[kind] && scan_table(db, &scan, error) < 0)
            return -1;
    }
    return 0;
}
