#include <string.h>

#include "replay/trace/graph.h"
#include "replay/trace/kernel.h"
#include "replay/trace/reference.h"

static void trace_free(void *item)
{
    struct kernel_trace *trace = item;
    g_ptr_array_unref(trace->folders);
    graph_close(trace->graph);
    g_free(trace);
}

GPtrArray *kernel_traces_create(void)
{
    return g_ptr_array_new_with_free_func(trace_free);
}

/* May take the folder's graph. */
static void add_folder(GPtrArray *traces, const char *folder, const struct trace_facts *facts,
                       struct graph **graph)
{
    const struct reference *clock = &facts->clock;
    struct kernel_trace *trace = NULL;
    for (unsigned i = 0; *facts->uuid && !trace && i < traces->len; i++) {
        struct kernel_trace *other = traces->pdata[i];
        trace = g_str_equal(other->uuid, facts->uuid) ? other : NULL;
    }
    if (!trace) {
        trace = g_new(struct kernel_trace, 1);
        *trace = (struct kernel_trace){g_ptr_array_new_with_free_func(g_free), .clock = *clock};
        g_strlcpy(trace->uuid, facts->uuid, sizeof trace->uuid);
        /* Parsed metadata takes megabytes, and a job may have a trace for each of many nodes. */
        trace->graph = traces->len == 0 ? g_steal_pointer(graph) : NULL;
        g_ptr_array_add(traces, trace);
    } else {
        g_clear_pointer(&trace->graph, graph_close);
    }
    if (!g_ptr_array_find_with_equal_func(trace->folders, folder, g_str_equal, NULL))
        g_ptr_array_add(trace->folders, g_strdup(folder));
    trace->clock.path = trace->folders->pdata[0];
    trace->clock.first_ns = MIN(trace->clock.first_ns, clock->first_ns);
    trace->clock.last_ns = MAX(trace->clock.last_ns, clock->last_ns);
}

/* LTTng's own layout tells a userspace trace, which may be empty, without a look inside. */
static bool is_userspace(const char *folder)
{
    return strstr(folder, "/ust/uid/") || strstr(folder, "/ust/pid/");
}

int kernel_traces_add(GPtrArray *traces, const char *given, struct error *error)
{
    g_autoptr(GPtrArray) folders = graph_find_traces(reference_path(given), error);
    int found = 0;
    for (unsigned i = 0; folders && i < folders->len; i++) {
        const char *folder = folders->pdata[i];
        struct trace_facts facts;
        if (is_userspace(folder))
            continue;
        g_autoptr(graph_handle) graph = reference_read(&facts, given, folder, error);
        if (!graph)
            return -1;
        if (!facts.is_usable)
            return reference_refuse(folder, error);
        if (facts.clock.is_kernel)
            add_folder(traces, folder, &facts, &graph);
        found += facts.clock.is_kernel;
    }
    return folders ? found : -1;
}
