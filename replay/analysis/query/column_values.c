#include "replay/analysis/query/column_values.h"

#include <json.h>
#include <string.h>

static const char *agent_type_of(const struct event *event)
{
    enum layout layout = event_classes[event->type].layout;
    if (layout != LAYOUT_kernel_start && layout != LAYOUT_code_object_info)
        return event->agent_type;
    return event->agent == EVENT_UNKNOWN ? EVENT_NO_TEXT : "GPU";
}

static const struct event *find_agent(const struct info_index *infos, const struct event *event,
                                      const char *type, int32_t number)
{
    return info_index_find(infos, EVENT_rocm_info_agent, event, info_index_agent_id(type, number));
}

static const struct event *source_event(enum view_source source, const struct event *event,
                                        const struct info_index *infos)
{
    switch (source) {
    case FROM_RUN:
        return info_index_find(infos, EVENT_rocm_info_run, event, 0);
    case FROM_NODE:
        return info_index_find(infos, EVENT_rocm_info_node, event, 0);
    case FROM_PROCESS:
        return info_index_find(infos, EVENT_rocm_info_process, event, 0);
    case FROM_AGENT:
        return find_agent(infos, event, agent_type_of(event), event->agent);
    case FROM_SRC_AGENT:
        return find_agent(infos, event, event->src_agent_type, event->src_agent);
    case FROM_DST_AGENT:
        return find_agent(infos, event, event->dst_agent_type, event->dst_agent);
    case FROM_QUEUE:
        return info_index_find(infos, EVENT_rocm_info_queue, event, event->queue_id);
    case FROM_STREAM:
        return info_index_find(infos, EVENT_rocm_info_stream, event, event->stream_id);
    case FROM_SYMBOL:
        return info_index_find(infos, EVENT_rocm_info_kernel_symbol, event, event->kernel_id);
    case FROM_COUNTER:
        return info_index_find(infos, EVENT_rocm_info_counter, event, event->counter_id);
    default:
        return event;
    }
}

static int bind_text(sqlite3_stmt *statement, int parameter, const char *text)
{
    return sqlite3_bind_text(statement, parameter, info_index_is_given(text) ? text : NULL, -1,
                             SQLITE_TRANSIENT);
}

static int bind_field(sqlite3_stmt *statement, int parameter, const struct field *field,
                      const struct event *source)
{
    if (!source)
        return sqlite3_bind_null(statement, parameter);
    union field_value value = field_read(field, source);
    if (field->type == FIELD_text)
        return bind_text(statement, parameter, value.text);
    if (field->type == FIELD_real)
        return sqlite3_bind_double(statement, parameter, value.real);
    bool is_id =
        field->type == FIELD_s32 ||
        (field->type == FIELD_s64 && field->offset != offsetof(struct event, change_bytes));
    if (is_id && (int64_t)value.number == EVENT_UNKNOWN)
        return sqlite3_bind_null(statement, parameter);
    return sqlite3_bind_int64(statement, parameter, (int64_t)value.number);
}

const char *kernel_name_of(const struct event *event, const struct info_index *infos)
{
    const struct event *symbol =
        g_str_has_suffix(event->name, "]") ? source_event(FROM_SYMBOL, event, infos) : NULL;
    return symbol && strlen(symbol->name) > EVENT_NAME_MAX ? symbol->name : event->name;
}

/* The reader moves a marker's message to its name. Statements written for rocpd look here. */
static int bind_extdata(sqlite3_stmt *statement, int parameter, const struct event *event)
{
    if (event_classes[event->type].channel != CHANNEL_marker ||
        info_index_is_given(event->extdata) || !info_index_is_given(event->name) ||
        g_str_has_prefix(event->name, "roctx") || g_str_equal(event->name, event->category))
        return bind_text(statement, parameter, event->extdata);
    json_object *object = json_object_new_object();
    json_object_object_add(object, "message", json_object_new_string(event->name));
    const char *text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
    int code = sqlite3_bind_text(statement, parameter, text, -1, SQLITE_TRANSIENT);
    json_object_put(object);
    return code;
}

static const char *path_of(const struct node *node, uint32_t number)
{
    for (unsigned i = 0; i < node->runs->len; i++) {
        const struct run *run = node->runs->pdata[i];
        if (run->number == number)
            return run->path;
    }
    return EVENT_NO_TEXT;
}

int column_bind(sqlite3_stmt *statement, int parameter, const struct view_column *column,
                const struct event *event, const struct row_context *context)
{
    switch (column->source) {
    case FROM_END:
        return sqlite3_bind_int64(statement, parameter, (int64_t)event_last_ns(event));
    case FROM_DURATION:
        return sqlite3_bind_int64(statement, parameter,
                                  (int64_t)(event_last_ns(event) - event->time));
    case FROM_CHANNEL:
        return bind_text(statement, parameter, channel_names[event_classes[event->type].channel]);
    case FROM_AGENT_TYPE:
        return bind_text(statement, parameter, agent_type_of(event));
    case FROM_KERNEL_NAME:
        return bind_text(statement, parameter, kernel_name_of(event, context->infos));
    case FROM_EXTDATA:
        return bind_extdata(statement, parameter, event);
    case FROM_NODE_NUMBER:
        return sqlite3_bind_int64(statement, parameter, context->node_number);
    case FROM_NODE_NAME:
        return bind_text(statement, parameter, context->node->name);
    case FROM_PATH:
        return bind_text(statement, parameter, path_of(context->node, event->run));
    default:
        return bind_field(statement, parameter, &column->field,
                          source_event(column->source, event, context->infos));
    }
}
