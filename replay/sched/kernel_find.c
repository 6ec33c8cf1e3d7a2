#include <string.h>

#include "replay/ctf/ctf_graph.h"
#include "replay/ctf/reference.h"
#include "replay/sched/kernel_trace.h"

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

/* The trace that has this UUID, or NULL. */
static struct kernel_trace *find_session(const GPtrArray *traces, const char *uuid)
{
    for (unsigned i = 0; *uuid && i < traces->len; i++) {
        struct kernel_trace *trace = traces->pdata[i];
        if (g_str_equal(trace->uuid, uuid))
            return trace;
    }
    return NULL;
}

static void add_chunk(struct kernel_trace *trace, const char *folder, const struct reference *clock)
{
    if (g_ptr_array_find_with_equal_func(trace->folders, folder, g_str_equal, NULL))
        return;
    g_clear_pointer(&trace->graph, graph_close);
    g_ptr_array_add(trace->folders, g_strdup(folder));
    trace->clock.path = trace->folders->pdata[0];
    trace->clock.first_ns = MIN(trace->clock.first_ns, clock->first_ns);
    trace->clock.last_ns = MAX(trace->clock.last_ns, clock->last_ns);
}

/* 1, or 0 if it is not a kernel's, or -1. */
static int add_folder(GPtrArray *traces, const char *given, const char *folder, struct error *error)
{
    struct trace_facts facts;
    g_autoptr(graph_handle) graph = NULL;
    /* A further chunk of a session has nothing new to say of its clock. */
    if (!reference_glance(&facts, folder) || !find_session(traces, facts.uuid)) {
        graph = reference_read(&facts, given, folder, error);
        if (!graph)
            return -1;
        if (!facts.is_usable)
            return reference_refuse(folder, error);
        if (!facts.clock.is_kernel)
            return 0;
    }
    struct kernel_trace *trace = find_session(traces, facts.uuid);
    if (trace) {
        add_chunk(trace, folder, &facts.clock);
        return 1;
    }
    trace = g_new(struct kernel_trace, 1);
    *trace = (struct kernel_trace){g_ptr_array_new_with_free_func(g_free), .clock = facts.clock};
    g_strlcpy(trace->uuid, facts.uuid, sizeof trace->uuid);
    add_chunk(trace, folder, &facts.clock);
    /* Parsed metadata takes megabytes, and a job may have a trace for each of many nodes. */
    trace->graph = traces->len == 0 ? g_steal_pointer(&graph) : NULL;
    g_ptr_array_add(traces, trace);
    return 1;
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
        int status = is_userspace(folder) ? 0 : add_folder(traces, given, folder, error);
        if (status < 0)
            return -1;
        found += status;
    }
    return folders ? found : -1;
}
