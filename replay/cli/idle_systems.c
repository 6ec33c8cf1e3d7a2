#include "replay/base/print.h"
#include "replay/cli/cmd_idle.h"
#include "replay/cli/path_hints.h"

static bool is_from(const struct kernel_trace *trace, const struct node *node)
{
    return g_str_equal(trace->clock.hostname, node->origin.hostname) ||
           g_str_equal(trace->clock.hostname, node->name);
}

static bool holds_run_of(const char *folder, const struct node *node)
{
    bool holds = false;
    for (unsigned i = 0; !holds && i < node->runs->len; i++) {
        const struct run *run = node->runs->pdata[i];
        g_autofree char *path = g_canonicalize_filename(run->path, NULL);
        holds = g_str_has_prefix(path, folder) && path[strlen(folder)] == '/';
    }
    return holds;
}

/* 2 if the trace is the node's own, 1 if it may be, and else 0. */
static int kinship(const struct idle_systems *systems, unsigned index, const struct node *node)
{
    const struct kernel_trace *trace = systems->traces->pdata[index];
    /* What was recorded together belongs together, even if the program renamed its host. */
    if (systems->folders)
        return holds_run_of(systems->folders->pdata[index], node) ? 2 : 0;
    if (is_from(trace, node))
        return 2;
    return systems->allows_mismatch || !*node->origin.hostname || !*trace->clock.hostname;
}

static int add_recordings(struct idle_systems *systems, const char *const *inputs,
                          struct error *error)
{
    systems->folders = g_ptr_array_new_with_free_func(g_free);
    for (; *inputs; inputs++) {
        g_autofree char *kernel = g_build_filename(*inputs, "system", "kernel", NULL);
        g_autofree char *metadata = g_build_filename(kernel, "metadata", NULL);
        if (advice_is_trace(*inputs))
            print_warning("%s is an LTTng trace, which counts only after --system", *inputs);
        if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR) &&
            kernel_traces_add(systems->traces, kernel, error) < 0)
            return -1;
        while (systems->folders->len < systems->traces->len)
            g_ptr_array_add(systems->folders, g_canonicalize_filename(*inputs, NULL));
    }
    return 0;
}

static int check_hosts(const struct idle_systems *systems, const GPtrArray *nodes,
                       struct error *error)
{
    for (unsigned i = 0; i < systems->traces->len; i++) {
        for (unsigned each = 0; each < nodes->len; each++) {
            if (kinship(systems, i, nodes->pdata[each]))
                return 0;
        }
    }
    const struct kernel_trace *trace = systems->traces->pdata[0];
    const struct node *node = nodes->pdata[0];
    error_hint(error, "if they are one machine, as a container and its host are, add "
                      "--allow-mismatch");
    return fail(error, "the run is from the host %s, but %s is from %s", node->origin.hostname,
                trace->clock.path, trace->clock.hostname);
}

int idle_systems_open(struct idle_systems *systems, const char *const *given,
                      const struct reading *reading, struct error *error)
{
    systems->traces = kernel_traces_create();
    if (!*given)
        return add_recordings(systems, reading->paths, error);
    for (; *given; given++) {
        int found = kernel_traces_add(systems->traces, *given, error);
        if (found == 0) {
            error_hint(error, "rocm-lttng record --kernel makes one");
            error_add(error, "there is no kernel trace in %s", *given);
        }
        if (found <= 0) {
            advice_on_missing(*given, error);
            hint_unless_given(error, "it takes the folder that an LTTng session wrote");
            return fail(error, "cannot use --system");
        }
    }
    return check_hosts(systems, reading->inputs->nodes, error);
}

void idle_systems_clear(struct idle_systems *systems)
{
    g_clear_pointer(&systems->traces, g_ptr_array_unref);
    g_clear_pointer(&systems->folders, g_ptr_array_unref);
}

static void choose(const struct idle_systems *systems, struct idle_node *node, struct window extent)
{
    int best_kinship = 1;
    double best_overlap = 0;
    unsigned overlapping = 0;
    for (unsigned i = 0; i < systems->traces->len; i++) {
        const struct kernel_trace *trace = systems->traces->pdata[i];
        int kin = kinship(systems, i, node->node);
        double overlap = MIN((double)trace->clock.last_ns, (double)extent.last_ns) -
                         MAX((double)trace->clock.first_ns, (double)extent.first_ns);
        if (kin < best_kinship)
            continue;
        overlapping = (kin == best_kinship ? overlapping : 0) + (overlap > 0);
        if (!node->system || kin > best_kinship || overlap > best_overlap) {
            node->system = trace;
            best_kinship = kin;
            best_overlap = overlap;
        }
    }
    node->other_systems = overlapping - (overlapping > 0);
}

int idle_systems_settle(const struct idle_systems *systems, const struct per_node *shifts,
                        struct idle_node *node, struct reader *reader, struct error *error)
{
    struct clock_wish wish = {.allows_mismatch = systems->allows_mismatch};
    bool has_shift = per_node_get(shifts, node->node, &wish.shift_ns);
    choose(
        systems, node,
        clock_plan_shifted(&(struct clock_plan){.shift.ns = wish.shift_ns}, reader_extent(reader)));
    if (node->system) {
        node->clock.reference = node->system->clock;
        wish.has_shift = has_shift;
    }
    return clock_plan_settle(&node->clock, &wish, reader, error);
}
