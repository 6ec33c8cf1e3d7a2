#include "replay/trace/graph.h"

#include <stdbool.h>
#include <string.h>

#include "replay/base/files.h"

enum {
    FOLDER_DEPTH_MAX = 16
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_graph, bt_graph_put_ref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_value, bt_value_put_ref)

struct sink {
    GPtrArray *outputs; /* Of borrowed bt_port_output. */
    GPtrArray *inputs;  /* Of borrowed bt_self_component_port_input. */
    graph_function *function;
    void *context;
    struct error *error;
    int result;
};

int graph_fail(struct error *error)
{
    const bt_error *cause = bt_current_thread_take_error();
    error_add(error, "Babeltrace says: %s",
              cause && bt_error_get_cause_count(cause)
                  ? bt_error_cause_get_message(bt_error_borrow_cause_by_index(cause, 0))
                  : "unknown error");
    if (cause)
        bt_error_release(cause);
    return -1;
}

static void find_traces(const char *folder, unsigned depth, GPtrArray *traces)
{
    g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);
    if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(traces, g_strdup(folder));
        return;
    }
    g_autoptr(GPtrArray) entries = files_list(folder);
    for (unsigned i = 0; depth < FOLDER_DEPTH_MAX && i < entries->len; i++) {
        if (strrchr(entries->pdata[i], '/')[1] != '.')
            find_traces(entries->pdata[i], depth + 1, traces);
    }
}

static int add_source(bt_graph *graph, const bt_component_class_source *class, const char *trace,
                      GPtrArray *outputs, struct error *error)
{
    g_autoptr(bt_value) parameters = bt_value_map_create();
    bt_value *inputs = NULL;
    const bt_component_source *source = NULL;
    if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
        bt_value_array_append_string_element(inputs, trace) ||
        bt_graph_add_source_component(graph, class, trace, parameters, BT_LOGGING_LEVEL_NONE,
                                      &source))
        return graph_fail(error);
    for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++)
        g_ptr_array_add(outputs,
                        (void *)bt_component_source_borrow_output_port_by_index_const(source, i));
    return 0;
}

static int add_sources(bt_graph *graph, GPtrArray *traces, GPtrArray *outputs, struct error *error)
{
    const bt_plugin *plugin = NULL;
    if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin))
        return fail(error, "Babeltrace's ctf plugin is not installed");
    const bt_component_class_source *class =
        bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs");
    int status = 0;
    for (unsigned i = 0; status == 0 && i < traces->len; i++)
        status = add_source(graph, class, traces->pdata[i], outputs, error);
    bt_plugin_put_ref(plugin);
    return status;
}

static bt_component_class_initialize_method_status
add_ports(bt_self_component_sink *self, bt_self_component_sink_configuration *unused G_GNUC_UNUSED,
          const bt_value *parameters G_GNUC_UNUSED, void *data)
{
    struct sink *sink = data;
    bt_self_component_set_data(bt_self_component_sink_as_self_component(self), sink);
    for (unsigned i = 0; i < sink->outputs->len; i++) {
        g_autofree char *name = g_strdup_printf("in%u", i);
        bt_self_component_port_input *port = NULL;
        if (bt_self_component_sink_add_input_port(self, name, NULL, &port))
            return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_MEMORY_ERROR;
        g_ptr_array_add(sink->inputs, port);
    }
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static void release_iterator(void *iterator)
{
    bt_message_iterator_put_ref(iterator);
}

/* Iterators may be used only while the graph runs, so all the work is in this one call. */
static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *self)
{
    struct sink *sink = bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
    g_autoptr(GPtrArray) iterators = g_ptr_array_new_with_free_func(release_iterator);
    for (unsigned i = 0; i < sink->inputs->len; i++) {
        bt_message_iterator *iterator = NULL;
        if (bt_message_iterator_create_from_sink_component(self, sink->inputs->pdata[i], &iterator))
            return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
        g_ptr_array_add(iterators, iterator);
    }
    sink->result = sink->function(iterators, sink->context, sink->error);
    return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
}

static int add_sink(bt_graph *graph, struct sink *sink)
{
    bt_component_class_sink *class = bt_component_class_sink_create("rocm-lttng", consume);
    const bt_component_sink *component = NULL;
    bool has_failed = !class || bt_component_class_sink_set_initialize_method(class, add_ports) ||
                      bt_graph_add_sink_component_with_initialize_method_data(
                          graph, class, "sink", NULL, sink, BT_LOGGING_LEVEL_NONE, &component);
    bt_component_class_sink_put_ref(class);
    for (unsigned i = 0; !has_failed && i < sink->outputs->len; i++)
        has_failed = bt_graph_connect_ports(
            graph, sink->outputs->pdata[i],
            bt_component_sink_borrow_input_port_by_index_const(component, i), NULL);
    return has_failed ? graph_fail(sink->error) : 0;
}

int graph_run(const char *path, graph_function *function, void *context, struct error *error)
{
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
    find_traces(path, 0, traces);
    if (traces->len == 0)
        return fail(error,
                    g_file_test(path, G_FILE_TEST_EXISTS) ? "there is no CTF trace in %s"
                                                          : "%s does not exist",
                    path);

    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    struct sink sink = {outputs, inputs, function, context, error, -1};
    g_autoptr(bt_graph) graph = bt_graph_create(0);
    if (!graph)
        return graph_fail(error);
    if (add_sources(graph, traces, outputs, error) < 0 || add_sink(graph, &sink) < 0)
        return -1;
    return bt_graph_run(graph) == BT_GRAPH_RUN_STATUS_OK ? sink.result : graph_fail(error);
}
