#include "replay/ctf/ctf_graph.h"

#include <string.h>

#include "replay/base/files.h"
#include "replay/ctf/bundled.h"
#include "replay/ctf/metadata.h"
#include "replay/model/event_class.h"

enum {
    FOLDER_DEPTH_MAX = 16,
/* CTF 2 needs version 1 of Babeltrace's message protocol. */
#ifdef HAVE_MIP_1
    MIP_VERSION = 1,
#else
    MIP_VERSION = 0,
#endif
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_value, bt_value_put_ref)

struct graph {
    bt_graph *graph;    /* Owned. */
    GPtrArray *outputs; /* Owned: of borrowed bt_port_output. */
    GPtrArray *inputs;  /* Owned: of borrowed bt_self_component_port_input. */

    /* The arguments and the result of graph_read(). */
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

const char *graph_environment(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);
    return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

bool graph_is_replay(const bt_trace *trace)
{
    return g_str_equal(graph_environment(trace, "trace_name"), REPLAY_TRACE_NAME);
}

static void find_traces(const char *folder, unsigned depth, GHashTable *visits, GPtrArray *traces)
{
    if (!files_visit(visits, folder))
        return;
    g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);
    if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(traces, g_strdup(folder));
        return;
    }
    g_autoptr(GPtrArray) entries = files_list(folder);
    for (unsigned i = 0; depth < FOLDER_DEPTH_MAX && i < entries->len; i++) {
        if (strrchr(entries->pdata[i], '/')[1] != '.')
            find_traces(entries->pdata[i], depth + 1, visits, traces);
    }
}

GPtrArray *graph_find_traces(const char *path, struct error *error)
{
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) visits = files_visits_create();
    find_traces(path, 0, visits, traces);
    if (traces->len > 0)
        return g_steal_pointer(&traces);
    error_add(error,
              g_file_test(path, G_FILE_TEST_EXISTS) ? "there is no CTF trace in %s"
                                                    : "%s does not exist",
              path);
    return NULL;
}

bool graph_has_trace(const char *path)
{
    g_autoptr(GPtrArray) traces = graph_find_traces(path, &(struct error){0});
    return traces;
}

/* The plugin is loaded once, and kept until the process ends. Returns NULL on failure. */
static const bt_component_class_source *ctf_source(struct error *error)
{
    static const bt_plugin *plugin;
    static const bt_plugin_set *set;
    g_autofree char *bundled =
        plugin ? NULL : bundled_find("babeltrace-plugins/babeltrace-plugin-ctf.so");
    if (bundled && !bt_plugin_find_all_from_file(bundled, BT_FALSE, &set))
        plugin = bt_plugin_set_borrow_plugin_by_index_const(set, 0);
    else if (!bundled && !plugin)
        bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
    if (plugin)
        return bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs");
    error_add(error, "Babeltrace's ctf plugin is not installed");
    return NULL;
}

static bt_value *source_parameters(const char *const *pieces, unsigned count)
{
    bt_value *parameters = bt_value_map_create();
    bt_value *inputs = NULL;
    if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs))
        g_error("out of memory");
    for (unsigned i = 0; i < count; i++) {
        if (bt_value_array_append_string_element(inputs, pieces[i]))
            g_error("out of memory");
    }
    return parameters;
}

static const bt_value *run_query(const char *object, const bt_value *parameters,
                                 struct error *error)
{
    const bt_component_class_source *class = ctf_source(error);
    if (!class)
        return NULL;
    bt_query_executor *query = bt_query_executor_create(
        bt_component_class_source_as_component_class_const(class), object, parameters);
    const bt_value *answer = NULL;
    bool has_failed = !query || bt_query_executor_query(query, &answer);
    bt_query_executor_put_ref(query);
    if (has_failed)
        graph_fail(error);
    return has_failed ? NULL : answer;
}

int graph_range(const char *trace, int64_t *first_ns, int64_t *last_ns, struct error *error)
{
    g_autoptr(bt_value) parameters = source_parameters(&trace, 1);
    const bt_value *answer = run_query("babeltrace.trace-infos", parameters, error);
    if (!answer)
        return -1;

    const bt_value *streams = bt_value_map_borrow_entry_value_const(
        bt_value_array_borrow_element_by_index_const(answer, 0), "stream-infos");
    *first_ns = INT64_MAX;
    *last_ns = INT64_MIN;
    for (uint64_t i = 0; i < bt_value_array_get_length(streams); i++) {
        const bt_value *range = bt_value_map_borrow_entry_value_const(
            bt_value_array_borrow_element_by_index_const(streams, i), "range-ns");
        if (!range)
            continue;
        int64_t begin =
            bt_value_integer_signed_get(bt_value_map_borrow_entry_value_const(range, "begin"));
        int64_t end =
            bt_value_integer_signed_get(bt_value_map_borrow_entry_value_const(range, "end"));
        *first_ns = MIN(*first_ns, begin);
        *last_ns = MAX(*last_ns, end);
    }
    bt_value_put_ref(answer);
    return *first_ns <= *last_ns;
}

static int refuse_ctf_2(struct error *error)
{
    error_hint(error, "build rocm-lttng against Babeltrace 2.1 or later, or have the trace written "
                      "as CTF 1.8: lttng create --trace-format=ctf-1.8");
    return fail(error, "it is CTF 2, which Babeltrace 2.0 does not read");
}

/* Adds a source component for every `pieces` folders. */
static int add_sources(struct graph *graph, const char *const *folders, unsigned count,
                       unsigned pieces, struct error *error)
{
    for (unsigned i = 0; i < count; i++) {
        if (metadata_is_cut(folders[i]))
            return fail(error, "its metadata is cut short");
    }
    const bt_component_class_source *class = ctf_source(error);
    for (unsigned i = 0; class && i < count; i += pieces) {
        if (MIP_VERSION == 0 && metadata_is_ctf_2(folders[i]))
            return refuse_ctf_2(error);
        g_autoptr(bt_value) parameters = source_parameters(folders + i, pieces);
        const bt_component_source *source = NULL;
        if (bt_graph_add_source_component(graph->graph, class, folders[i], parameters,
                                          BT_LOGGING_LEVEL_NONE, &source))
            return graph_fail(error);
        for (uint64_t port = 0; port < bt_component_source_get_output_port_count(source); port++)
            g_ptr_array_add(
                graph->outputs,
                (void *)bt_component_source_borrow_output_port_by_index_const(source, port));
    }
    return class ? 0 : -1;
}

static bt_component_class_initialize_method_status
add_ports(bt_self_component_sink *self, bt_self_component_sink_configuration *unused G_GNUC_UNUSED,
          const bt_value *parameters G_GNUC_UNUSED, void *data)
{
    struct graph *graph = data;
    bt_self_component_set_data(bt_self_component_sink_as_self_component(self), graph);
    for (unsigned i = 0; i < graph->outputs->len; i++) {
        g_autofree char *name = g_strdup_printf("in%u", i);
        bt_self_component_port_input *port = NULL;
        if (bt_self_component_sink_add_input_port(self, name, NULL, &port))
            return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_MEMORY_ERROR;
        g_ptr_array_add(graph->inputs, port);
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
    struct graph *graph =
        bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
    g_autoptr(GPtrArray) iterators = g_ptr_array_new_with_free_func(release_iterator);
    for (unsigned i = 0; i < graph->inputs->len; i++) {
        bt_message_iterator *iterator = NULL;
        if (bt_message_iterator_create_from_sink_component(self, graph->inputs->pdata[i],
                                                           &iterator))
            return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
        g_ptr_array_add(iterators, iterator);
    }
    graph->result = graph->function(iterators, graph->context, graph->error);
    return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
}

static int add_sink(struct graph *graph, struct error *error)
{
    bt_component_class_sink *class = bt_component_class_sink_create("rocm-lttng", consume);
    const bt_component_sink *component = NULL;
    bool has_failed =
        !class || bt_component_class_sink_set_initialize_method(class, add_ports) ||
        bt_graph_add_sink_component_with_initialize_method_data(
            graph->graph, class, "sink", NULL, graph, BT_LOGGING_LEVEL_NONE, &component);
    bt_component_class_sink_put_ref(class);
    for (unsigned i = 0; !has_failed && i < graph->outputs->len; i++)
        has_failed = bt_graph_connect_ports(
            graph->graph, graph->outputs->pdata[i],
            bt_component_sink_borrow_input_port_by_index_const(component, i), NULL);
    return has_failed ? graph_fail(error) : 0;
}

struct graph *graph_open(const char *const *folders, unsigned count, bool are_pieces,
                         struct error *error)
{
    struct graph *graph = g_new(struct graph, 1);
    *graph = (struct graph){bt_graph_create(MIP_VERSION), g_ptr_array_new(),
                            .inputs = g_ptr_array_new()};
    if (!graph->graph)
        g_error("out of memory");
    if (add_sources(graph, folders, count, are_pieces ? count : 1, error) < 0 ||
        add_sink(graph, error) < 0)
        g_clear_pointer(&graph, graph_close);
    return graph;
}

void graph_close(struct graph *graph)
{
    if (!graph)
        return;
    bt_graph_put_ref(graph->graph);
    g_ptr_array_unref(graph->outputs);
    g_ptr_array_unref(graph->inputs);
    g_free(graph);
}

int graph_read(struct graph *graph, graph_function *function, void *context, struct error *error)
{
    graph->function = function;
    graph->context = context;
    graph->error = error;
    return bt_graph_run_once(graph->graph) == BT_GRAPH_RUN_ONCE_STATUS_OK ? graph->result
                                                                          : graph_fail(error);
}
