#include "replay/input/rocpd/details.h"

#include <json.h>
#include <string.h>

#include "replay/base/text.h"

void details_clear(struct details *details)
{
    details_reset(details);
    g_clear_pointer(&details->parser, json_tokener_free);
}

void details_reset(struct details *details)
{
    static const struct name no_category = {.text = "", .channel = CHANNEL_region};
    details->has_event_row = false;
    details->category = &no_category;
    details->correlation_id = details->parent_id = 0;
    details->message[0] = details->extdata[0] = '\0';
    details->call_stack[0] = details->line_info[0] = '\0';
    details->raw_size = 0;
    if (G_UNLIKELY(details->stack_frames.json || details->line_frames.json)) {
        frames_clear(&details->stack_frames);
        frames_clear(&details->line_frames);
    }
}

static inline void keep_text(char *out, const struct cell *cell, struct read_stats *stats)
{
    if (cell->size)
        read_stats_note_text(stats, text_clean(out, EVENT_TEXT_MAX, cell->text, cell->size));
}

/* True if the message now says all that the JSON does. */
static bool read_message(struct details *details, const struct cell *json, struct read_stats *stats)
{
    if (!details->parser)
        details->parser = json_tokener_new();
    json_tokener_reset(details->parser);
    json_object *object = json_tokener_parse_ex(details->parser, json->text, (int)json->size);
    stats->remarks[REMARK_broken_json] += !object;

    bool is_all = false;
    json_object *message = NULL;
    if (json_object_object_get_ex(object, "message", &message) &&
        json_object_is_type(message, json_type_string)) {
        unsigned changes =
            text_clean(details->message, EVENT_NAME_MAX, json_object_get_string(message),
                       (size_t)json_object_get_string_len(message));
        read_stats_note_text(stats, changes);
        is_all = json_object_object_length(object) == 1 && !(changes & TEXT_CUT);
    }
    json_object_put(object);
    return is_all;
}

int details_add_event(struct details *details, const union row *row, struct names *categories,
                      struct read_stats *stats, struct error *error)
{
    details->has_event_row = true;
    details->category =
        names_find(categories, row->event.category_id.number, &details->category_room, error);
    if (!details->category)
        return -1;
    stats->remarks[REMARK_unknown_name] += details->category->is_missing;
    /* The column called correlation_id is the application's own, and normally 0. */
    details->correlation_id = (uint64_t)cell_or(&row->event.stack_id, 0);
    details->parent_id = (uint64_t)cell_or(&row->event.parent_stack_id, 0);
    keep_text(details->call_stack, &row->event.call_stack, stats);
    keep_text(details->line_info, &row->event.line_info, stats);

    const struct cell *extdata = &row->event.extdata;
    bool is_marker = details->category->channel == CHANNEL_marker;
    if (extdata->size && !(is_marker && read_message(details, extdata, stats)) &&
        !details->drops_args)
        keep_text(details->extdata, extdata, stats);
    return 0;
}

static inline void append(struct details *details, const char *text, size_t size)
{
    size = MIN(size, sizeof details->raw_arguments - details->raw_size);
    memcpy(details->raw_arguments + details->raw_size, text, size);
    details->raw_size += size;
}

void details_add_argument(struct details *details, const union row *row)
{
    if (details->raw_size)
        append(details, ", ", 2);
    append(details, row->arg.name.text, row->arg.name.size);
    append(details, "=", 1);
    append(details, row->arg.value.text, row->arg.value.size);
}

const char *details_arguments(struct details *details, const struct cell *more,
                              struct read_stats *stats)
{
    size_t own_size = details->raw_size;
    if (more && more->size) {
        append(details, ", ", own_size ? 2 : 0);
        append(details, more->text, more->size);
    }
    details->arguments[0] = '\0';
    keep_text(details->arguments,
              &(struct cell){.size = details->raw_size, .text = details->raw_arguments}, stats);
    details->raw_size = own_size;
    return details->arguments;
}
