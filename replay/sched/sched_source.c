#include "replay/sched/sched_source.h"

#include <stdio.h>
#include <string.h>

#include "replay/base/files.h"
#include "replay/base/print.h"
#include "replay/ctf/ctf_graph.h"
#include "replay/ctf/reference.h"
#include "replay/input/recorded_host.h"
#include "replay/sched/kernel_trace.h"

static void source_free(void *item)
{
    struct sched_source *source = item;
    g_ptr_array_unref(source->folders);
    graph_close(source->graph);
    g_free(source->path);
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

/* The ranks of one node each write a trace, and those are read together. */
static struct sched_source *find_sibling(const GPtrArray *sources, const struct reference *clock,
                                         const char *recording)
{
    for (unsigned i = 0; i < sources->len; i++) {
        struct sched_source *source = sources->pdata[i];
        if (source_kind_is_collected(source->kind) &&
            g_strcmp0(source->recording, recording) == 0 &&
            g_str_equal(source->clock.hostname, clock->hostname) &&
            g_str_equal(source->clock.uuid, clock->uuid))
            return source;
    }
    return NULL;
}

static void add_folder(struct sched_source *source, const char *folder,
                       const struct reference *clock)
{
    if (g_ptr_array_find_with_equal_func(source->folders, folder, g_str_equal, NULL))
        return;
    g_clear_pointer(&source->graph, graph_close);
    g_ptr_array_add(source->folders, g_strdup(folder));
    source->clock.first_ns = MIN(source->clock.first_ns, clock->first_ns);
    source->clock.last_ns = MAX(source->clock.last_ns, clock->last_ns);
    /* Shortens the path to the nearest folder above ust/ that holds the traces of all ranks. */
    for (char *slash;
         source_kind_is_collected(source->kind) && (slash = strrchr(source->path, '/'));
         *slash = '\0') {
        if (!strstr(source->path, "/ust/") && !g_str_has_suffix(source->path, "/ust") &&
            g_str_has_prefix(folder, source->path) && strchr("/", folder[strlen(source->path)]))
            break;
    }
}

/* Returns 1 if the trace in the folder is a scheduling source, 0 if it is not, or -1. */
static int add_trace(GPtrArray *sources, const char *given, const char *folder,
                     const char *recording, struct error *error)
{
    struct trace_facts facts;
    /* A further chunk of a known session need not be opened. */
    struct sched_source *source =
        reference_read_indexes(&facts, folder) ? find_by_uuid(sources, facts.uuid) : NULL;
    if (source) {
        add_folder(source, folder, &facts.clock);
        return 1;
    }
    g_autoptr(graph_handle) graph = reference_read(&facts, given, folder, error);
    if (!graph)
        return -1;
    if (!facts.is_usable)
        return reference_refuse(folder, error);
    enum source_kind kind = facts.is_perf ? SOURCE_perf : SOURCE_lttng;
    if (!facts.clock.is_kernel && kernel_trace_read_collected_kind(graph, &kind, error) < 0)
        return -1;
    if (kind == SOURCE_perf && !*facts.clock.hostname)
        g_strlcpy(facts.clock.hostname, facts.perf_host, sizeof facts.clock.hostname);
    if (kind == SOURCE_none)
        return 0;
    source = source_kind_is_collected(kind) ? find_sibling(sources, &facts.clock, recording)
                                            : find_by_uuid(sources, facts.uuid);
    if (source) {
        source->kind = MAX(source->kind, kind);
        add_folder(source, folder, &facts.clock);
        return 1;
    }
    source = g_new(struct sched_source, 1);
    *source = (struct sched_source){facts.clock, kind, g_ptr_array_new_with_free_func(g_free),
                                    g_strdup(folder), .recording = g_strdup(recording)};
    source->clock.path = source->path;
    g_strlcpy(source->uuid, facts.uuid, sizeof source->uuid);
    add_folder(source, folder, &facts.clock);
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
        g_autofree char *stream = g_build_filename(folder, LINUX_CHANNEL "_0", NULL);
        bool is_collected = g_file_test(stream, G_FILE_TEST_EXISTS);
        /* LTTng's folder names give away a userspace trace, which may be too empty to open. */
        if (!is_collected && (strstr(folder, "/ust/uid/") || strstr(folder, "/ust/pid/")))
            continue;
        int status = add_trace(sources, given, folder, recording, error);
        /* One rank's damaged trace must not make the others useless. */
        if (status < 0 && is_collected && recording) {
            print_warning("the Linux trace %s is left out: %s", folder, error->causes[0]);
            *error = (struct error){0};
            continue;
        }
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
    /* A kernel trace is there only if the user asked for it, so it is preferred. */
    HOST_SAME_KERNEL,
};

static bool has_host_of(const struct sched_source *source, const struct node *node)
{
    return g_str_equal(source->clock.hostname, node->origin.hostname) ||
           g_str_equal(source->clock.hostname, node->name);
}

/* Returns one of the node's runs that is in the same folder of `record` as the source, or NULL. */
static const struct run *find_recorded_run(const struct sched_source *source,
                                           const struct node *node)
{
    for (unsigned i = 0; i < node->runs->len; i++) {
        const struct run *run = node->runs->pdata[i];
        g_autofree char *path = g_canonicalize_filename(run->path, NULL);
        if (files_is_below(path, source->recording))
            return run;
    }
    return NULL;
}

static enum host_match match_host(const struct sched_source *source, const struct node *node,
                                  bool allows_mismatch, bool overlaps)
{
    const struct run *run = source->recording ? find_recorded_run(source, node) : NULL;
    if (source->recording && !run)
        return HOST_OTHER;
    if (has_host_of(source, node))
        return source_kind_is_collected(source->kind) ? HOST_SAME : HOST_SAME_KERNEL;
    if (run) {
        /*
         * The program may have renamed its host. `record` notes its own host unless the program is
         * a launcher, but older folders, which can have only a kernel trace, have no such note.
         */
        g_autofree char *host = recorded_host_of(run->path, &run->origin);
        bool fits = host ? g_str_equal(host, source->clock.hostname)
                         : source->kind == SOURCE_lttng && overlaps && !source->has_own_node;
        return fits ? HOST_POSSIBLE : HOST_OTHER;
    }
    return allows_mismatch || !*node->origin.hostname || !*source->clock.hostname ? HOST_POSSIBLE
                                                                                  : HOST_OTHER;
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

static bool is_perf_data(const char *path)
{
    char magic[8] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    bool has_magic = file && fread(magic, sizeof magic, 1, file) == 1;
    if (file)
        fclose(file);
    return has_magic && memcmp(magic, "PERFILE2", sizeof magic) == 0;
}

static int add_given(GPtrArray *sources, const char *given, struct error *error)
{
    if (is_perf_data(reference_path(given))) {
        g_autofree char *word = print_shell_word(reference_path(given));
        error_hint(error,
                   "convert it, and give --system perf-ctf: perf data convert -i %s "
                   "--to-ctf perf-ctf",
                   word);
        return fail(error, "%s is in perf's own format, and not CTF", given);
    }
    int found = add_traces(sources, given, NULL, error);
    if (found != 0)
        return MIN(found, 0);
    error_hint(error, "rocm-lttng record makes one");
    return fail(error, "there is no kernel trace in %s", given);
}

GPtrArray *sched_sources_find(const char *const *given, const char *const *inputs,
                              const GPtrArray *nodes, bool allows_mismatch, struct error *error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(source_free);
    for (; !*given && *inputs; inputs++) {
        g_autofree char *recording = g_canonicalize_filename(*inputs, NULL);
        g_autofree char *system = g_build_filename(*inputs, "system", NULL);
        if (graph_has_trace(system) && add_traces(sources, system, recording, error) < 0)
            return NULL;
    }
    for (const char *const *path = given; *path; path++) {
        if (add_given(sources, *path, error) < 0) {
            error_add(error, "cannot use --system");
            return NULL;
        }
    }
    for (unsigned i = 0; i < sources->len; i++) {
        struct sched_source *source = sources->pdata[i];
        for (unsigned node = 0; node < nodes->len; node++)
            source->has_own_node |= has_host_of(source, nodes->pdata[node]);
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
        /* The times of a node that counts from 1970 are compared with the source's dates. */
        double offset = node->origin.is_wall_clock ? (double)source->clock.offset_ns : 0;
        double overlap = MIN((double)source->clock.last_ns + offset, (double)extent.last_ns) -
                         MAX((double)source->clock.first_ns + offset, (double)extent.first_ns);
        enum host_match match = match_host(source, node, allows_mismatch, overlap > 0);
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
