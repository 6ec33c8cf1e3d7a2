#include "replay/plugin/support_query.h"

#include "replay/plugin/discovery.h"
#include "replay/plugin/node_loader.h"
#include "replay/plugin/plugin_log.h"

enum {
    /* Two measurements of this machine's clocks differ by less than this. */
    MEASURING_ERROR_NS = 1000000
};

static const char *text_entry(const bt_value *map, const char *key)
{
    const bt_value *value =
        bt_value_is_map(map) ? bt_value_map_borrow_entry_value_const(map, key) : NULL;
    return value && bt_value_is_string(value) ? bt_value_string_get(value) : NULL;
}

/* All our inputs are one group, so that one component finds their nodes and their duplicates. */
static int answer_support_info(const bt_value *parameters, const bt_value **result,
                               struct error *error)
{
    const char *input = text_entry(parameters, "input");
    const char *type = text_entry(parameters, "type");
    if (!input || !type)
        return fail(error, "the query needs the strings `input` and `type`");
    bool claims = discovery_claims(input, type);
    bt_value *answer = bt_value_map_create();
    MUST(answer && !bt_value_map_insert_real_entry(answer, "weight", claims ? 0.75 : 0));
    MUST(!claims || !bt_value_map_insert_string_entry(answer, "group", "rocm"));
    *result = answer;
    return 1;
}

/*
 * --stream-intersection trims a whole port, to the range that a trace's streams share. So that it
 * drops nothing, each trace gives one range: that of the port.
 */
static bt_value *describe_traces(const GArray *nodes)
{
    int64_t begin_ns = INT64_MAX;
    int64_t end_ns = INT64_MIN;
    for (unsigned i = 0; i < nodes->len; i++) {
        const struct loaded_node *node = &g_array_index(nodes, struct loaded_node, i);
        struct window span = reader_span(node->reader);
        bool is_measured = node->clock.anchor.basis == ANCHOR_this_boot ||
                           node->clock.shift.basis == SHIFT_this_boot ||
                           node->clock.shift.basis == SHIFT_estimated;
        int64_t margin_ns = is_measured ? MEASURING_ERROR_NS : 0;
        begin_ns = MIN(begin_ns, loaded_unix_ns(node, span.first_ns) - margin_ns);
        end_ns = MAX(end_ns, loaded_unix_ns(node, span.last_ns) + margin_ns);
    }
    bt_value *traces = bt_value_array_create();
    MUST(traces);
    for (unsigned i = 0; i < nodes->len; i++) {
        const struct node *node = reader_node(g_array_index(nodes, struct loaded_node, i).reader);
        bt_value *trace, *streams, *stream, *range;
        MUST(!bt_value_array_append_empty_map_element(traces, &trace) &&
             !bt_value_map_insert_string_entry(trace, "name", node->name) &&
             !bt_value_map_insert_empty_array_entry(trace, "stream-infos", &streams) &&
             !bt_value_array_append_empty_map_element(streams, &stream) &&
             !bt_value_map_insert_string_entry(stream, "port-name", SOURCE_PORT) &&
             !bt_value_map_insert_empty_map_entry(stream, "range-ns", &range) &&
             !bt_value_map_insert_signed_integer_entry(range, "begin", begin_ns) &&
             !bt_value_map_insert_signed_integer_entry(range, "end", end_ns));
    }
    return traces;
}

/* Returns 1, or 0 if interrupted, or -1. */
static int answer_trace_infos(const bt_query_executor *executor, const bt_value *parameters,
                              const bt_value **result, struct error *error)
{
    struct source_component *source = source_open(parameters, error);
    if (!source)
        return -1;
    struct node_loader *loader = node_loader_create(source);
    int status = 0;
    while (status == 0 && !bt_query_executor_is_interrupted(executor))
        status = node_loader_poll(loader, error);
    if (status > 0)
        *result = describe_traces(loader->nodes);
    node_loader_destroy(loader);
    source_close(source);
    return status;
}

bt_component_class_query_method_status answer_query(bt_self_component_class_source *class,
                                                    bt_private_query_executor *executor,
                                                    const char *object, const bt_value *parameters,
                                                    void *data G_GNUC_UNUSED,
                                                    const bt_value **result)
{
    struct error error = {0};
    int status;
    if (g_str_equal(object, "babeltrace.support-info"))
        status = answer_support_info(parameters, result, &error);
    else if (g_str_equal(object, "babeltrace.trace-infos"))
        status = answer_trace_infos(bt_private_query_executor_as_query_executor_const(executor),
                                    parameters, result, &error);
    else
        return BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_UNKNOWN_OBJECT;
    if (status >= 0)
        return status ? BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_OK
                      : BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_AGAIN;
    report_error(
        (struct error_reporter){.class =
                                    bt_self_component_class_source_as_self_component_class(class)},
        &error);
    return BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_ERROR;
}
