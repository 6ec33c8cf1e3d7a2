#include "replay/sched/sched_source.h"

#include <string.h>

#include "replay/ctf/ctf_graph.h"
#include "replay/ctf/reference.h"

static void source_free(void *item)
{
    struct sched_source *source = item;
    g_ptr_array_unref(source->folders);
    graph_close(source->graph);
    g_free(source->recording);
    g_free(source);
}

static struct sched_source *find_by_uuid(const GPtrArray *sources, const char *uuid)
{
    for (unsigned i = 0; *uuid && i < sources->len; i++) {
        struct sched_source *source = sources->pdata[i];
        if (g_str_equal(source->uuid, uuid))
            return source;
    }
    return NULL;
}

static void add_chunk(struct sched_source *source, const char *folder,
                      const struct reference *clock)
{
    if (g_ptr_array_find_with_equal_func(source->folders, folder, g_str_equal, NULL))
        return;
    g_clear_pointer(&source->graph, graph_close);
    g_ptr_array_add(source->folders, g_strdup(folder));
    source->clock.path = source->folders->pdata[0];
    source->clock.first_ns = MIN(source->clock.first_ns, clock->first_ns);
    source->clock.last_ns = MAX(source->clock.last_ns, clock->last_ns);
}

/* Returns 1 if the trace in the folder is a scheduling source, 0 if it is not, or -1. */
static int add_trace(GPtrArray *sources, const char *given, const char *folder,
                     const char *recording, struct error *error)
{
    struct trace_facts facts;
    g_autoptr(graph_handle) graph = NULL;
    /* A further chunk of a known session need not be opened. */
    if (!reference_glance(&facts, folder) || !find_by_uuid(sources, facts.uuid)) {
        graph = reference_read(&facts, given, folder, error);
        if (!graph)
            return -1;
        if (!facts.is_usable)
            return reference_refuse(folder, error);
        if (!facts.clock.is_kernel)
            return 0;
    }
    struct sched_source *source = find_by_uuid(sources, facts.uuid);
    if (source) {
        add_chunk(source, folder, &facts.clock);
        return 1;
    }
    source = g_new(struct sched_source, 1);
    *source = (struct sched_source){facts.clock, g_ptr_array_new_with_free_func(g_free),
                                    .recording = g_strdup(recording)};
    g_strlcpy(source->uuid, facts.uuid, sizeof source->uuid);
    add_chunk(source, folder, &facts.clock);
    /* Parsed metadata takes megabytes, and a job may have a trace for each of many nodes. */
    source->graph = sources->len == 0 ? g_steal_pointer(&graph) : NULL;
    g_ptr_array_add(sources, source);
    return 1;
}

/* Returns the number of traces below the path that are scheduling sources, or -1. */
static int add_traces(GPtrArray *sources, const char *given, const char *recording,
                      struct error *error)
{
    g_autoptr(GPtrArray) folders = graph_find_traces(reference_path(given), error);
    int found = 0;
    for (unsigned i = 0; folders && i < folders->len; i++) {
        const char *folder = folders->pdata[i];
        /* LTTng's folder names give away a userspace trace, which may be too empty to open. */
        bool is_userspace = strstr(folder, "/ust/uid/") || strstr(folder, "/ust/pid/");
        int status = is_userspace ? 0 : add_trace(sources, given, folder, recording, error);
        if (status < 0)
            return -1;
        found += status;
    }
    return folders ? found : -1;
}

enum host_match {
    HOST_OTHER,
    HOST_POSSIBLE,
    HOST_SAME,
};

static enum host_match match_host(const struct sched_source *source, const struct node *node,
                                  bool allows_mismatch)
{
    /* What was recorded together belongs together, even if the program renamed its host. */
    for (unsigned i = 0; source->recording && i < node->runs->len; i++) {
        const struct run *run = node->runs->pdata[i];
        g_autofree char *path = g_canonicalize_filename(run->path, NULL);
        if (g_str_has_prefix(path, source->recording) && path[strlen(source->recording)] == '/')
            return HOST_SAME;
    }
    const char *host = source->clock.hostname;
    if (source->recording)
        return HOST_OTHER;
    if (g_str_equal(host, node->origin.hostname) || g_str_equal(host, node->name))
        return HOST_SAME;
    return allows_mismatch || !*node->origin.hostname || !*host ? HOST_POSSIBLE : HOST_OTHER;
}

static int check_hosts(const GPtrArray *sources, const GPtrArray *nodes, bool allows_mismatch,
                       struct error *error)
{
    unsigned unused;
    for (unsigned i = 0; i < nodes->len; i++) {
        if (sched_sources_choose(sources, nodes->pdata[i], WINDOW_ALL, allows_mismatch, &unused))
            return 0;
    }
    const struct sched_source *source = sources->pdata[0];
    const struct node *node = nodes->pdata[0];
    error_hint(error, "if they are one machine, as a container and its host are, add "
                      "--allow-mismatch");
    return fail(error, "the run is from the host %s, but %s is from %s", node->origin.hostname,
                source->clock.path, source->clock.hostname);
}

GPtrArray *sched_sources_find(const char *const *given, const char *const *inputs,
                              const GPtrArray *nodes, bool allows_mismatch, struct error *error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(source_free);
    for (; !*given && *inputs; inputs++) {
        g_autofree char *recording = g_canonicalize_filename(*inputs, NULL);
        g_autofree char *kernel = g_build_filename(*inputs, "system", "kernel", NULL);
        g_autofree char *metadata = g_build_filename(kernel, "metadata", NULL);
        if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR) &&
            add_traces(sources, kernel, recording, error) < 0)
            return NULL;
    }
    for (const char *const *path = given; *path; path++) {
        int found = add_traces(sources, *path, NULL, error);
        if (found == 0) {
            error_hint(error, "rocm-lttng record --kernel makes one");
            error_add(error, "there is no kernel trace in %s", *path);
        }
        if (found <= 0) {
            error_add(error, "cannot use --system");
            return NULL;
        }
    }
    if (*given && check_hosts(sources, nodes, allows_mismatch, error) < 0)
        return NULL;
    return g_steal_pointer(&sources);
}

const struct sched_source *sched_sources_choose(const GPtrArray *sources, const struct node *node,
                                                struct window extent, bool allows_mismatch,
                                                unsigned *unused)
{
    const struct sched_source *best = NULL;
    enum host_match best_match = HOST_POSSIBLE;
    double best_overlap = 0;
    unsigned overlapping = 0;
    for (unsigned i = 0; i < sources->len; i++) {
        const struct sched_source *source = sources->pdata[i];
        enum host_match match = match_host(source, node, allows_mismatch);
        double overlap = MIN((double)source->clock.last_ns, (double)extent.last_ns) -
                         MAX((double)source->clock.first_ns, (double)extent.first_ns);
        if (match < best_match)
            continue;
        overlapping = (match == best_match ? overlapping : 0) + (overlap > 0);
        if (!best || match > best_match || overlap > best_overlap) {
            best = source;
            best_match = match;
            best_overlap = overlap;
        }
    }
    *unused = overlapping - (overlapping > 0);
    return best;
}
