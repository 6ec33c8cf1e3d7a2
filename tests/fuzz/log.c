/* Text logs: each record is an event or a rejection, and the size of a read changes nothing. */
#include <string.h>

#include "replay/input/text_log/log_events.h"
#include "replay/input/text_log/log_record.h"
#include "replay/model/event_class.h"
#include "tests/fuzz/fuzz.h"

static struct log_lines open_lines(const char *bytes, size_t size, size_t block)
{
    struct log_lines lines = {
        .file = fmemopen((char *)bytes, size, "r"), .bytes_left = size, .block = block};
    g_assert(lines.file);
    return lines;
}

static void close_lines(struct log_lines *lines)
{
    log_lines_clear(lines);
    fclose(lines->file);
}

static uint64_t count_records(const char *bytes, size_t size)
{
    struct log_lines whole = open_lines(bytes, size, size);
    struct log_lines pieces = open_lines(bytes, size, 1 + size % 23);
    struct error error = {0};
    struct log_line a;
    struct log_line b;
    uint64_t count = 0;
    for (; log_lines_next(&whole, &a, &error) > 0; count++) {
        g_assert(log_lines_next(&pieces, &b, &error) > 0);
        g_assert(a.size == b.size && a.number == b.number && a.is_ended == b.is_ended);
        g_assert(memcmp(a.text, b.text, a.size) == 0);
        /* In the reader's buffer, a read past a record's ends would not show. */
        g_autofree char *alone = g_memdup2(a.text, a.size);
        a.text = alone;
        log_record_parse(&(struct log_record){0}, &a);
    }
    g_assert(log_lines_next(&pieces, &b, &error) == 0);
    close_lines(&pieces);
    close_lines(&whole);
    return count;
}

/* Many times as quick as the whole reader, whose sorter is costly to set up. */
void fuzz_record(const char *bytes, size_t size)
{
    count_records(bytes, size);
}

static void check_event(void *count, unsigned worker G_GNUC_UNUSED, const struct event *event)
{
    if (event_classes[event->type].channel == CHANNEL_info)
        return;
    ++*(uint64_t *)count;
    g_assert(event->time > 0 && event->time <= event_last_ns(event));
    g_assert(event_last_ns(event) <= INT64_MAX);
    fuzz_check_text(event->name, EVENT_NAME_MAX);
    for (const struct field *field = event_classes[event->type].fields; field->name; field++) {
        if (field->type == FIELD_text)
            fuzz_check_text(field_read(field, event).text, EVENT_TEXT_MAX);
    }
}

void fuzz_log(const char *bytes, size_t size)
{
    static uint64_t events;
    static struct filter keeps_all;
    static struct sink_config config;
    static struct event_sink *sink;
    if (!sink) {
        config = (struct sink_config){.filter = &keeps_all,
                                      .window = WINDOW_ALL,
                                      .pool = string_pool_create(),
                                      .prescan = check_event,
                                      .context = &events};
        sink = event_sink_create(&config, 0);
    }
    struct progress progress = {0};
    struct load load = {
        .workers = 1, .sinks = &sink, .progress = &progress, .temp_dir = g_get_tmp_dir()};
    events = 0;
    g_assert(log_load(fmemopen((char *)bytes, size, "r"), size, "", &load, &(struct error){0}) ==
             0);
    g_assert(events + read_stats_total_rejected(&sink->stats) == count_records(bytes, size));
    read_stats_clear(&sink->stats);
}
