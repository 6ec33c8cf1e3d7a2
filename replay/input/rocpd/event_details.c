#include "replay/input/rocpd/event_details.h"

#include <json.h>

#include "replay/base/text.h"

void details_clear(struct event_details *details)
{
    details_reset(details);
    g_clear_pointer(&details->parser, json_tokener_free);
}

void details_reset(struct event_details *details)
{
    details->has_event_row = details->is_family = false;
    details->category = "";
    details->channel = CHANNEL_region;
    details->correlation_id = details->parent_id = 0;
    details->message[0] = details->extdata[0] = '\0';
    details->call_stack[0] = details->line_info[0] = '\0';
    details->raw_size = 0;
    if (details->stack_frames)
        g_string_free(g_steal_pointer(&details->stack_frames), TRUE);
    if (details->line_frames)
        g_string_free(g_steal_pointer(&details->line_frames), TRUE);
}

static inline void keep_text(struct event_details *details, char *out, const struct db_value *value)
{
    if (value->size)
        db_clean_text(out, EVENT_TEXT_MAX, value, details->stats);
}

static inline void append(struct event_details *details, const char *text, size_t size)
{
    size = MIN(size, sizeof details->raw_arguments - details->raw_size);
    memcpy(details->raw_arguments + details->raw_size, text, size);
    details->raw_size += size;
}

static inline void add_argument(struct event_details *details, const struct db_value *name,
                                const struct db_value *value)
{
    if (details->raw_size)
        append(details, ", ", 2);
    append(details, name->text, name->size);
    append(details, "=", 1);
    append(details, value->text, value->size);
}

static json_object *parse(struct event_details *details, const struct db_value *json)
{
    if (!details->parser)
        details->parser = json_tokener_new();
    json_tokener_reset(details->parser);
    return json_tokener_parse_ex(details->parser, json->text, (int)json->size);
}

int64_t details_replay_pass(struct event_details *details, const struct db_value *json)
{
    if (!db_text_is(json, details->pass_json)) {
        json_object *object = parse(details, json);
        json_object *pass = json_object_object_get(object, "replay_pass");
        details->pass =
            json_object_is_type(pass, json_type_int) ? json_object_get_int64(pass) : DB_NULL;
        json_object_put(object);
        *(char *)mempcpy(details->pass_json, json->text,
                         json->size < sizeof details->pass_json ? json->size : 0) = '\0';
    }
    return json->size ? details->pass : DB_NULL;
}

/* A driver record's fields are under "kfd". Newer writers put them in "record" and "data" there. */
static json_object *driver_fields(json_object *object)
{
    static const char *const path[] = {"kfd", "record", "data"};
    for (size_t i = 0; i < G_N_ELEMENTS(path); i++) {
        json_object *inner = json_object_object_get(object, path[i]);
        object = json_object_is_type(inner, json_type_object) ? inner : object;
    }
    return json_object_is_type(object, json_type_object) ? object : NULL;
}

/*
 * Makes arguments of a driver record's JSON. The first is the number of the GPU that it concerns.
 */
static void read_driver_record(struct event_details *details, const struct db_value *json)
{
    static const char *const agent_keys[] = {"agent", "agent_id", "dst_agent_id", "src_agent_id"};
    json_object *object = parse(details, json);
    json_object *fields = driver_fields(object);
    for (size_t i = 0; i < G_N_ELEMENTS(agent_keys) && !details->raw_size; i++) {
        json_object *key = json_object_object_get(fields, agent_keys[i]);
        const struct catalog_agent *agent =
            key ? id_map_find(&details->catalog->agents, json_object_get_int64(key)) : NULL;
        char digits[20];
        struct db_value number = db_integer_text(agent ? agent->number : 0, digits);
        if (agent && strcmp(agent->type, "GPU") == 0)
            add_argument(details, &DB_TEXT_OF("agent"), &number);
    }
    if (fields && !details->drops_args) {
        json_object_object_foreach(fields, name, value)
        {
            if (value && strcmp(name, "agent") != 0)
                add_argument(details, &DB_TEXT_OF(name),
                             &DB_TEXT_OF(json_object_get_string(value)));
        }
    }
    json_object_put(object);
}

/* Returns false if the message had to be cut. */
static bool keep_message(struct event_details *details, const char *text, size_t size)
{
    unsigned changes = text_clean(details->message, EVENT_NAME_MAX, text, size);
    read_stats_note_text(details->stats, changes);
    return !(changes & TEXT_CUT);
}

/*
 * The profiler writes nearly every marker as {"message": "text"} with nothing escaped, and a JSON
 * parser would then take longer than all the rest of the row. Returns a text of NULL otherwise.
 */
static struct db_value find_plain_message(const struct db_value *json)
{
    static const char head[] = "{\"message\":";
    const char *end = json->text + json->size;
    if (json->size < sizeof head + 3 || memcmp(json->text, head, sizeof head - 1) != 0)
        return (struct db_value){0};
    const char *quote = json->text + sizeof head - 1;
    quote += *quote == ' ';
    const char *at = quote + 1;
    while (at < end && *at != '"' && *at != '\\' && *at)
        at++;
    bool is_plain = *quote == '"' && end - at == 2 && memcmp(at, "\"}", 2) == 0;
    return (struct db_value){.size = (size_t)(at - quote - 1), .text = is_plain ? quote + 1 : NULL};
}

/* Takes a marker's message from its JSON. Returns true if the JSON holds nothing more. */
static bool read_message(struct event_details *details, const struct db_value *json)
{
    struct db_value plain = find_plain_message(json);
    if (plain.text)
        return keep_message(details, plain.text, plain.size);
    json_object *object = parse(details, json);
    details->stats->remarks[REMARK_broken_json] += !object;

    json_object *message = json_object_object_get(object, "message");
    bool is_all = json_object_is_type(message, json_type_string) &&
                  keep_message(details, json_object_get_string(message),
                               (size_t)json_object_get_string_len(message)) &&
                  json_object_object_length(object) == 1;
    json_object_put(object);
    return is_all;
}

void details_add_event(struct event_details *details, const struct event_row *row,
                       struct string_cache *categories)
{
    const struct db_string *category = string_cache_find(categories, row->category_id.number);
    details->stats->remarks[REMARK_unknown_name] += category->is_missing;
    details->has_event_row = true;
    details->category = category->text;
    details->channel = rocpd_category_channel(categories, category, &details->is_family);
    /* The column called correlation_id is the application's own, and normally 0. */
    details->correlation_id = (uint64_t)db_number_or(&row->stack_id, 0);
    details->parent_id = (uint64_t)db_number_or(&row->parent_stack_id, 0);
    keep_text(details, details->call_stack, &row->call_stack);
    keep_text(details, details->line_info, &row->line_info);
    if (details->channel == CHANNEL_kfd && row->extdata.size)
        read_driver_record(details, &row->extdata);
    if (row->extdata.size &&
        !(details->channel == CHANNEL_marker && read_message(details, &row->extdata)) &&
        !details->drops_args)
        keep_text(details, details->extdata, &row->extdata);
}

static void put_text(json_object *frame, const char *key, const struct db_value *value,
                     struct read_stats *stats)
{
    char text[EVENT_NAME_MAX + 1];
    if (*db_clean_text(text, EVENT_NAME_MAX, value, stats))
        json_object_object_add(frame, key, json_object_new_string(text));
}

static void add_frame(GString **list, const union rocpd_row *row, bool has_source,
                      struct read_stats *stats)
{
    if (*list && (*list)->len > EVENT_TEXT_MAX)
        return;
    const struct db_value *line = has_source ? &row->line_info.source_line : &row->frame.line;
    json_object *frame = json_object_new_object();
    put_text(frame, "function", &row->frame.function, stats);
    put_text(frame, "file", has_source ? &row->line_info.source_file : &row->frame.file, stats);
    if (line->number != DB_NULL)
        json_object_object_add(frame, "line", json_object_new_int64(line->number));
    *list = *list ? g_string_append_c(*list, ',') : g_string_new("[");
    g_string_append(*list, json_object_to_json_string_ext(frame, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(frame);
}

static void end_list(struct event_details *details, GString **list, char *out)
{
    g_autoptr(GString) json = g_steal_pointer(list);
    g_string_append_c(json, ']');
    keep_text(details, out, &(struct db_value){.size = json->len, .text = json->str});
}

void details_end_frames(struct event_details *details)
{
    if (G_UNLIKELY(details->stack_frames))
        end_list(details, &details->stack_frames, details->call_stack);
    if (G_UNLIKELY(details->line_frames))
        end_list(details, &details->line_frames, details->line_info);
}

void details_annotate(struct event_details *details, enum rocpd_kind kind,
                      const union rocpd_row *row)
{
    if (G_UNLIKELY(kind != TABLE_arg)) {
        bool is_stack = kind == TABLE_call_stack;
        add_frame(is_stack ? &details->stack_frames : &details->line_frames, row,
                  !is_stack && row->line_info.source_file.size, details->stats);
        return;
    }
    add_argument(details, &row->arg.name, &row->arg.value);
}

const char *details_arguments(struct event_details *details, const struct db_value *more)
{
    size_t own_size = details->raw_size;
    if (more && more->size) {
        append(details, ", ", own_size ? 2 : 0);
        append(details, more->text, more->size);
    }
    details->arguments[0] = '\0';
    keep_text(details, details->arguments,
              &(struct db_value){.size = details->raw_size, .text = details->raw_arguments});
    details->raw_size = own_size;
    return details->arguments;
}
