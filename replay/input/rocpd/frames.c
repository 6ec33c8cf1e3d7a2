#include "replay/input/rocpd/frames.h"

#include <json.h>

#include "replay/base/text.h"

void frames_clear(struct frames *frames)
{
    if (frames->json)
        g_string_free(g_steal_pointer(&frames->json), TRUE);
}

static void put_text(json_object *frame, const char *key, const struct cell *cell,
                     struct read_stats *stats)
{
    char text[EVENT_NAME_MAX + 1];
    read_stats_note_text(stats, text_clean(text, EVENT_NAME_MAX, cell->text, cell->size));
    if (*text)
        json_object_object_add(frame, key, json_object_new_string(text));
}

void frames_add(struct frames *frames, enum table_kind kind, const union row *row,
                struct read_stats *stats)
{
    if (frames->json && frames->json->len > EVENT_TEXT_MAX)
        return;
    bool has_source = kind == TABLE_line_info && row->line_info.source_file.size;
    const struct cell *line = has_source ? &row->line_info.source_line : &row->frame.line;
    json_object *frame = json_object_new_object();
    put_text(frame, "function", &row->frame.function, stats);
    put_text(frame, "file", has_source ? &row->line_info.source_file : &row->frame.file, stats);
    if (line->number != CELL_NULL)
        json_object_object_add(frame, "line", json_object_new_int64(line->number));
    frames->json = frames->json ? g_string_append_c(frames->json, ',') : g_string_new("[");
    g_string_append(frames->json,
                    json_object_to_json_string_ext(frame, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(frame);
}

void frames_take(struct frames *frames, char *out, struct read_stats *stats)
{
    if (!frames->json)
        return;
    g_string_append_c(frames->json, ']');
    read_stats_note_text(stats,
                         text_clean(out, EVENT_TEXT_MAX, frames->json->str, frames->json->len));
    frames_clear(frames);
}
