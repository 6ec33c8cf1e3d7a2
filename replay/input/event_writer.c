#include "replay/input/event_writer.h"

#include "replay/base/hash.h"
#include "replay/base/text.h"
#include "replay/model/entity_key.h"
#include "replay/sort/event_codec.h"
#include "replay/sort/sort_queue.h"

G_STATIC_ASSERT(EVENT_SIZE_MAX + EVENT_WRITER_LINK_MAX + 2 * VARINT_NUMBER_MAX <= RECORD_SIZE_MAX);

static void make_blank(struct event *blank, const struct field *fields, uint32_t run)
{
    for (const struct field *field = fields; field->name; field++) {
        void *at = (char *)blank + field->offset;
        if (field->type == FIELD_text)
            *(const char **)at = "";
        else if (field->type == FIELD_s32)
            *(int32_t *)at = EVENT_UNKNOWN;
        else if (field->type == FIELD_s64)
            *(int64_t *)at = EVENT_UNKNOWN;
    }
    blank->run = run;
}

struct event_writer *event_writer_create(const struct load *load, struct error *error)
{
    struct event_writer *writer = g_new0(struct event_writer, 1);
    writer->load = load;
    writer->stats = &load->sinks[0]->stats;
    writer->error = error;
    writer->args = g_string_new(NULL);
    writer->infos[0] = synthetic_info_create();
    writer->links = sort_queue_create(load->temp_dir, load->progress);
    writer->symbols = entity_table_new(g_free);
    for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++)
        make_blank(&writer->blanks[event_classes[type].layout], event_classes[type].fields,
                   load->run);
    event_sink_begin(load->sinks[0], 0);
    return writer;
}

void event_writer_destroy(struct event_writer *writer)
{
    sort_queue_destroy(writer->links);
    g_hash_table_destroy(writer->symbols);
    synthetic_info_destroy(writer->infos[0]);
    g_string_free(writer->args, TRUE);
    g_free(writer);
}

int event_writer_finish(struct event_writer *writer, const char *program, const char *version)
{
    if (event_sink_end(writer->load->sinks[0], writer->error) < 0)
        return -1;
    return synthetic_info_store(writer->infos, writer->load, 1, program, version, writer->error);
}

struct event *event_writer_begin(struct event_writer *writer, enum event_type type, int64_t start,
                                 int64_t end)
{
    writer->event = writer->blanks[event_classes[type].layout];
    writer->event.type = type;
    writer->event.time = (uint64_t)start;
    writer->event.duration = (uint64_t)(end - start);
    writer->args->len = 0;
    return &writer->event;
}

const char *event_writer_name(struct event_writer *writer, const char *text, size_t size)
{
    uint64_t hash = hash_bytes(0, text, size);
    __typeof__(writer->names[0]) *cached = &writer->names[(hash >> 32) % EVENT_WRITER_NAME_CACHE];
    char *spare = NULL;
    if (cached->hash != hash || !cached->name) {
        spare = writer->spare_names[writer->next_spare++ % EVENT_WRITER_SPARE_NAMES];
        cached->hash = hash;
        cached->changes = text_clean(spare, EVENT_NAME_MAX, text, size);
        cached->name = string_pool_add(writer->load->sinks[0]->config->pool, spare);
    }
    if (cached->changes)
        read_stats_note_text(writer->stats, cached->changes);
    return cached->name ? cached->name : spare;
}

GString *event_writer_argument(struct event_writer *writer, const char *name)
{
    if (writer->args->len)
        g_string_append_len(writer->args, ", ", 2);
    return g_string_append_c(g_string_append(writer->args, name), '=');
}

static void clean_args(struct event_writer *writer)
{
    if (!writer->args->len || !event_writer_wants_args(writer))
        return;
    read_stats_note_text(writer->stats, text_clean(writer->clean_args, EVENT_TEXT_MAX,
                                                   writer->args->str, writer->args->len));
    writer->event.args = writer->clean_args;
}

int event_writer_store(struct event_writer *writer)
{
    clean_args(writer);
    if (writer->event.time)
        synthetic_info_note(writer->infos[0], &writer->event);
    return event_sink_take(writer->load->sinks[0], &writer->event, writer->error);
}

void event_writer_describe(struct event_writer *writer)
{
    synthetic_info_describe(writer->infos[0], &writer->event);
}

int event_writer_reject(struct event_writer *writer, const char *table,
                        enum rejection_reason reason, int64_t id)
{
    read_stats_reject(writer->stats, table, reason, id);
    return event_sink_check(writer->load->sinks[0], writer->error);
}

bool event_writer_needs_symbol(struct event_writer *writer, int32_t pid, int64_t kernel_id)
{
    unsigned count = g_hash_table_size(writer->symbols);
    struct entity_key key = {.pid = pid, .number = kernel_id};
    if (kernel_id != EVENT_UNKNOWN && count < EVENT_WRITER_SYMBOLS_MAX)
        entity_table_get(writer->symbols, &key, sizeof key);
    return g_hash_table_size(writer->symbols) > count;
}

/* The pieces of a text that is too long for one field. The caller unrefs it. */
static GPtrArray *cut_into_pieces(const char *raw)
{
    GPtrArray *pieces = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *whole = text_clean_whole(raw, strlen(raw));
    for (const char *rest = whole; *rest; rest += text_prefix(rest, EVENT_TEXT_MAX))
        g_ptr_array_add(pieces, g_strndup(rest, text_prefix(rest, EVENT_TEXT_MAX)));
    return pieces;
}

int event_writer_store_symbol(struct event_writer *writer, const char *name, const char *mangled)
{
    struct event *symbol = &writer->event;
    g_autoptr(GPtrArray) shown = cut_into_pieces(name);
    g_autoptr(GPtrArray) raw = cut_into_pieces(mangled);
    char cut[EVENT_NAME_MAX + 1];
    text_clean(cut, EVENT_NAME_MAX, name, strlen(name));
    symbol->name = cut;
    symbol->pieces = MAX(shown->len, raw->len);
    int status = 0;
    for (unsigned i = 0; status == 0 && i < symbol->pieces; i++) {
        symbol->piece = i + 1;
        symbol->display_name = i < shown->len ? shown->pdata[i] : "";
        symbol->kernel_name = i < raw->len ? raw->pdata[i] : "";
        status = event_writer_store(writer);
    }
    symbol->name = "";
    return status;
}

/* A record of the sorter is a size and that many bytes. An event's time and fields may follow. */
static uint8_t *begin_record(struct event_writer *writer, const void *bytes, size_t size)
{
    g_assert(size <= EVENT_WRITER_LINK_MAX);
    uint8_t *at = varint_put(sort_queue_room(writer->links), size);
    return size ? mempcpy(at, bytes, size) : at;
}

int event_writer_link(struct event_writer *writer, struct link_key key, const void *bytes,
                      size_t size)
{
    uint8_t *end = begin_record(writer, bytes, size);
    return sort_queue_commit(writer->links, &(struct sort_key){key.space, key.id, 0}, end,
                             writer->error);
}

int event_writer_defer(struct event_writer *writer, struct link_key key, const void *attachment,
                       size_t size)
{
    clean_args(writer);
    uint8_t *end = varint_put(begin_record(writer, attachment, size), writer->event.time);
    end = event_codec_encode(end, &writer->event, writer->load->sinks[0]->config->pool);
    return sort_queue_commit(writer->links, &(struct sort_key){key.space, key.id, 1}, end,
                             writer->error);
}

static int join_sorted(struct event_writer *writer, deferred_function *function, void *context)
{
    g_autofree char *link = g_malloc(EVENT_WRITER_LINK_MAX + 1);
    g_autofree char *attachment = g_malloc(EVENT_WRITER_LINK_MAX + 1);
    g_autofree char *room = g_malloc(EVENT_SIZE_MAX);
    struct sort_key linked = {.major = UINT64_MAX};
    const struct record *record;
    int status;
    while ((status = sort_queue_next(writer->links, &record, writer->error)) > 0) {
        const uint8_t *at = record->bytes;
        size_t size = varint_get(&at);
        bool has_link = record->key.major == linked.major && record->key.middle == linked.middle;
        if (record->key.minor == 0) {
            if (!has_link)
                *(char *)mempcpy(link, at, size) = '\0';
            linked = record->key;
            continue;
        }
        *(char *)mempcpy(attachment, at, size) = '\0';
        at += size;
        writer->event = (struct event){.time = varint_get(&at)};
        writer->args->len = 0;
        event_codec_decode(at, &writer->event, writer->load->sinks[0]->config->pool, room);
        if (function(context, has_link ? link : NULL, size ? attachment : NULL) < 0)
            return -1;
    }
    return status;
}

int event_writer_join(struct event_writer *writer, deferred_function *function, void *context)
{
    int status = sort_queue_seal(writer->links, "joining", writer->error) < 0
                     ? -1
                     : join_sorted(writer, function, context);
    sort_queue_destroy(writer->links);
    writer->links = sort_queue_create(writer->load->temp_dir, writer->load->progress);
    return status;
}
