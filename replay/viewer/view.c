#include "replay/viewer/view.h"

#include <sys/wait.h>

#include "replay/base/files.h"
#include "replay/base/print.h"
#include "replay/ctf/ctf_graph.h"
#include "replay/ctf/reference.h"
#include "replay/lttng/foreground.h"

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool view_is_trace(const char *path)
{
    if (holds(path, "profile") || !graph_has_trace(path))
        return false;
    const char *const paths[] = {path, NULL};
    SCOPED_DRIVER(driver);
    driver_init(&driver, paths);
    return driver_open(&driver, &(struct error){0}) < 0;
}

/* Gives "gpu-node1" for gpu/node1/ust/uid/0/64-bit below the folder "gpu". */
static char *name_trace(const char *top, const char *folder)
{
    g_autoptr(GRegex) buffers = g_regex_new("/ust/[up]id/[^/]+(/\\d+-bit)?$", 0, 0, NULL);
    g_autofree char *whole_top = g_canonicalize_filename(top, NULL);
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *short_top = g_regex_replace_literal(buffers, whole_top, -1, 0, "", 0, NULL);
    g_autofree char *shortened = g_regex_replace_literal(buffers, whole, -1, 0, "", 0, NULL);
    const char *name = shortened + (strrchr(short_top, '/') - short_top);
    return g_strdelimit(g_strdup(g_str_has_prefix(shortened, short_top) ? name : shortened), "/",
                        '-');
}

int view_add_traces(struct workspace *workspace, const char *path, bool is_opened,
                    struct error *error)
{
    g_autoptr(GPtrArray) traces = graph_find_traces(path, error);
    for (unsigned i = 0; traces && i < traces->len; i++) {
        g_autofree char *name = name_trace(path, traces->pdata[i]);
        if (workspace_add_trace(workspace, traces->pdata[i], name, is_opened, error) < 0)
            return -1;
    }
    return traces ? 0 : -1;
}

/*
 * Returns the trace that `record` made, if it shows all that a new replay would. With several
 * runs it does not: each has a trace of its own there, which knows nothing of the others' waits.
 */
static char *find_recorded_trace(const struct driver *driver)
{
    if (driver->paths[1] || driver->inputs->runs->len > 1 || driver->filter.drops_rows ||
        driver->filter.drops_args)
        return NULL;
    g_autofree char *folder = g_build_filename(driver->paths[0], "gpu", NULL);
    g_autoptr(GPtrArray) traces = graph_find_traces(folder, &(struct error){0});
    return traces && traces->len == 1 && holds(traces->pdata[0], "analysis_0")
               ? g_strdup(traces->pdata[0])
               : NULL;
}

static int add_replay(struct workspace *workspace, struct replay *replay,
                      const char *const *systems, struct error *error)
{
    g_autofree char *output = g_build_filename(workspace->path, "gpu", NULL);
    replay->output = output;
    replay->align_with = systems;
    replay->explains = EXPLAIN_IF_POSSIBLE;
    if (replay_run(replay, error) < 0 || view_add_traces(workspace, output, true, error) < 0)
        return -1;
    files_remove_tree(output);
    return 0;
}

int view_add_profiles(struct workspace *workspace, struct replay *replay,
                      const char *const *systems, bool opens_systems, struct error *error)
{
    g_autofree char *recorded = *systems ? NULL : find_recorded_trace(&replay->driver);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (const char *const *path = replay->driver.paths; *path; path++) {
        g_autofree char *folder = g_build_filename(*path, "system", NULL);
        if (holds(*path, "profile") && graph_has_trace(folder))
            g_strv_builder_add(found, folder);
    }
    g_auto(GStrv) own_systems = g_strv_builder_end(found);
    if (!*systems)
        systems = (const char *const *)own_systems;

    int status = recorded ? workspace_add_trace(workspace, recorded, "gpu", true, error)
                          : add_replay(workspace, replay, systems, error);
    for (; status == 0 && *systems; systems++)
        status = view_add_traces(workspace, reference_path(*systems), opens_systems, error);
    return status;
}

void view_write_result(struct result *result, const struct workspace *workspace,
                       const char *obstacle)
{
    static const struct result_column columns[] = {
        {"name", NULL, COLUMN_TEXT},
        {"is_opened", NULL, COLUMN_TEXT},
    };
    RESULT_FIELD(result, "workspace", workspace->path);
    RESULT_FIELD(result, "not_started_because", obstacle);
    RESULT_SECTION(result, "traces", columns);
    for (unsigned i = 0; i < workspace->traces->len; i++) {
        const struct workspace_trace *trace =
            &g_array_index(workspace->traces, struct workspace_trace, i);
        RESULT_ROW(result, trace->name, trace->is_opened);
    }
    result_end(result);

    g_autofree char *folder = print_shell_word(workspace->path);
    if (obstacle) {
        g_autofree char *whole = g_canonicalize_filename(workspace->path, NULL);
        g_autofree char *source = print_shell_word(whole);
        g_autofree char *base = g_path_get_basename(whole);
        g_autofree char *copy = print_shell_word(base);
        result_line(result, "The workspace %s is ready, but %s.", folder, obstacle);
        result_line(result, "On a machine with a display and Trace Compass 10 or later, run:");
        result_line(result, "  rsync -aLs %s:%s .", g_get_host_name(), source);
        result_line(result, "  sh %s/" WORKSPACE_SCRIPT " PATH/TO/tracecompass", copy);
    } else {
        result_line(result, "Starting Trace Compass in the workspace %s.", folder);
    }

    result_heading(result, "It opens on the chart \"ROCm timeline\", in the tab Flame Chart.");
    if (workspace->opened > 1)
        result_line(result,
                    "To see all %u traces in it, expand Tracing and Experiments on the left, and "
                    "double-click \"" WORKSPACE_EXPERIMENT "\".",
                    workspace->opened);
    result_line(result,
                "It shows the first 100 ms. The house above the chart shows the whole run.");
}

int view_start(const char *workspace, char *program, struct error *error)
{
    g_autofree char *script = g_build_filename(workspace, WORKSPACE_SCRIPT, NULL);
    /* Standard output is for our own result. */
    char *const argv[] = {"/bin/sh", "-c",    "exec /bin/sh -- \"$0\" \"$1\" >&2",
                          script,    program, NULL};
    struct foreground foreground = {0};
    fflush(stdout);
    bool has_started = foreground_prepare(&foreground, error) == 0 &&
                       foreground_spawn(&foreground, argv, environ, error) == 0;
    int status = has_started ? foreground_wait(&foreground) : 0;
    foreground_finish(&foreground);
    /* The user may end it with a signal, which Java reports as a status above 128. */
    if (has_started && WIFEXITED(status) && WEXITSTATUS(status) > 0 && WEXITSTATUS(status) < 128)
        return fail(error, "%s has failed; its log is %s/.metadata/.log", program, workspace);
    return has_started ? 0 : -1;
}
