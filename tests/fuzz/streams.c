/* JSON, CSV and archives, from a file's first bytes to its events. */
#include <string.h>

#include "replay/input/format.h"
#include "replay/input/row_times.h"
#include "replay/input/unpack.h"
#include "tests/fuzz/fuzz.h"

static void check_event(void *context G_GNUC_UNUSED, unsigned worker G_GNUC_UNUSED,
                        const struct event *event)
{
    const struct event_class *class = &event_classes[event->type];
    if (class->channel == CHANNEL_info)
        g_assert(event->time == 0);
    else
        g_assert(times_are_sound((int64_t)event->time, (int64_t)event_last_ns(event)));
    for (const struct field *field = class->fields; field->name; field++) {
        bool is_name = field->offset == offsetof(struct event, name);
        if (field->type == FIELD_text)
            fuzz_check_text(field_read(field, event).text,
                            is_name ? EVENT_NAME_MAX : EVENT_TEXT_MAX);
    }
}

static void load_runs(const struct format *format, void *file, struct string_pool *pool)
{
    struct filter keeps_all = {0};
    struct sink_config config = {&keeps_all, WINDOW_ALL, pool, .prescan = check_event,
                                 .wants_short_names = true};
    struct event_sink *sink = event_sink_create(&config, 0);
    struct load load = {.workers = 1,
                        .sinks = &sink,
                        .progress = &(struct progress){0},
                        .temp_dir = g_get_tmp_dir(),
                        .filter = &keeps_all,
                        .window = WINDOW_ALL};
    for (; format->origin(file, load.index); load.index++) {
        struct error error = {0};
        g_assert((format->load(file, &load, &error) < 0) == (error.depth > 0));
    }
    event_sink_destroy(sink);
}

/* Serves the targets "json" and "csv", which differ only in their seeds. */
void fuzz_stream(const char *bytes, size_t size)
{
    g_autofree char *path = fuzz_write("input", bytes, size);
    struct probe probe = {0};
    struct error error = {0};
    const struct format *format = probe_file(&probe, path, false, &error) == 0 && !probe.db
                                      ? format_of(&probe, &error)
                                      : NULL;
    struct string_pool *pool = format ? string_pool_create() : NULL;
    void *file = format ? format->open(&probe, pool, &error) : NULL;
    g_assert(!file == (error.depth > 0) || probe.db);
    if (file) {
        load_runs(format, file, pool);
        format->close(file);
    }
    string_pool_destroy(pool);
    probe_clear(&probe);
}

void fuzz_archive(const char *bytes, size_t size)
{
    g_autofree char *path = fuzz_write("input", bytes, size);
    g_autoptr(GArray) files = found_list_create();
    g_autoptr(GArray) members = found_list_create();
    found_move(files, &(struct found){g_strdup(path), .is_named = true});
    struct read_stats stats = {0};
    struct error error = {0};
    int status = unpack_file(&g_array_index(files, struct found, 0), members, g_get_tmp_dir(),
                             &stats, &(struct progress){0}, &error);
    g_assert((status < 0) == (error.depth > 0) && (status == 0 || members->len == 0));
    for (unsigned i = 0; i < members->len; i++)
        g_assert(g_str_has_prefix(g_array_index(members, struct found, i).path, path));
    read_stats_clear(&stats);
}
