#include "replay/viewer/workspace.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/base/files.h"

/* The build makes these from the files of the same names in trace-compass/. */
extern const char embedded_rocm_lttng_xml[], embedded_workbench_xmi[];

#define PLUGINS ".metadata/.plugins/"
#define SETTINGS PLUGINS "org.eclipse.core.runtime/.settings/"
#define XML_PLUGIN "org.eclipse.tracecompass.tmf.analysis.xml.core"
/* This file tells our workspaces from the user's, which we never change. */
#define MARKER ".metadata/rocm-lttng"

static const struct {
    const char *path, *text;
} settings[] = {
    {PLUGINS XML_PLUGIN "/xml_files/rocm-lttng.xml", embedded_rocm_lttng_xml},
    {PLUGINS "org.eclipse.e4.workbench/workbench.xmi", embedded_workbench_xmi},
    {SETTINGS XML_PLUGIN ".prefs", "eclipse.preferences.version=1\nenabled_files=rocm-lttng.xml\n"},
    /* Otherwise, opening a kernel trace offers to leave the window that has our chart. */
    {SETTINGS "org.eclipse.tracecompass.tmf.ui.prefs",
     "eclipse.preferences.version=1\nSWITCH_TO_PERSPECTIVE=never\n"},
    {MARKER, "This workspace was made by rocm-lttng view.\n"},
};

static const char script_head[] =
    "#!/bin/sh\n"
    "# Opens these traces in Trace Compass, with this folder as its workspace.\n"
    "# usage: " WORKSPACE_SCRIPT " [PATH-OF-TRACECOMPASS]\n"
    "here=$(cd \"$(dirname \"$0\")\" && pwd -P) || exit\n"
    "exec \"${1:-tracecompass}\" -data \"$here\" --cli";

static int write_file(const struct workspace *workspace, const char *name, const char *text,
                      int mode, struct error *error)
{
    g_autofree char *path = g_build_filename(workspace->path, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) cause = NULL;
    if (g_mkdir_with_parents(folder, 0777) < 0)
        return fail_errno(error, "cannot create %s", folder);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, mode, &cause))
        return fail(error, "%s", cause->message);
    return 0;
}

bool workspace_exists(const char *path)
{
    g_autofree char *marker = g_build_filename(path, MARKER, NULL);
    return g_file_test(marker, G_FILE_TEST_IS_REGULAR);
}

static void trace_clear(void *trace)
{
    g_free(((struct workspace_trace *)trace)->name);
}

static void begin_list(struct workspace *workspace, const char *path)
{
    workspace->path = path;
    workspace->traces = g_array_new(FALSE, FALSE, sizeof(struct workspace_trace));
    g_array_set_clear_func(workspace->traces, trace_clear);
}

static void add_to_list(struct workspace *workspace, const char *folder, bool is_opened)
{
    struct workspace_trace trace = {g_path_get_basename(folder), is_opened};
    g_array_append_val(workspace->traces, trace);
    workspace->opened += is_opened;
}

int workspace_read(struct workspace *workspace, const char *path, struct error *error)
{
    g_autofree char *script_path = g_build_filename(path, WORKSPACE_SCRIPT, NULL);
    g_autofree char *script = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(script_path, &script, NULL, &cause))
        return fail(error, "%s", cause->message);
    begin_list(workspace, path);
    g_autofree char *folder = g_build_filename(path, "traces", NULL);
    g_autoptr(GPtrArray) traces = files_list(folder);
    for (unsigned i = 0; i < traces->len; i++) {
        g_autofree char *word = g_strconcat(strrchr(traces->pdata[i], '/'), "\"", NULL);
        add_to_list(workspace, traces->pdata[i], strstr(script, word));
    }
    return 0;
}

static bool is_within(const char *path, const char *folder)
{
    g_autofree char *inner = realpath(path, NULL);
    g_autofree char *outer = realpath(folder, NULL);
    return inner && outer && g_str_has_prefix(inner, outer) && strchr("/", inner[strlen(outer)]);
}

int workspace_create(struct workspace *workspace, const char *path, bool force,
                     const char *const *inputs, struct error *error)
{
    for (; *inputs; inputs++) {
        if (is_within(*inputs, path))
            return fail(error, "cannot create the workspace %s, which holds the input %s", path,
                        *inputs);
    }
    if (force && workspace_exists(path))
        files_remove_tree(path);
    if (mkdir(path, 0777) < 0) {
        bool exists = errno == EEXIST;
        error_add_errno(error, "cannot create the workspace %s", path);
        if (workspace_exists(path))
            error_hint(error, "give that folder as the input to open it again, or add --force");
        else if (exists)
            error_hint(error, "choose a new folder with -o");
        return -1;
    }
    begin_list(workspace, path);
    workspace->is_unfinished = true;
    g_autofree char *traces = g_build_filename(path, "traces", NULL);
    return mkdir(traces, 0777) < 0 ? fail_errno(error, "cannot create %s", traces) : 0;
}

/* Trace Compass names a trace after the target of a link to it, so each file has its own link. */
static int link_files(const char *folder, const char *target)
{
    g_autoptr(GPtrArray) files = files_list(folder);
    for (unsigned i = 0; i < files->len; i++) {
        g_autofree char *name = g_path_get_basename(files->pdata[i]);
        g_autofree char *link = g_build_filename(target, name, NULL);
        if (symlink(files->pdata[i], link) < 0)
            return -1;
    }
    return 0;
}

int workspace_add_trace(struct workspace *workspace, const char *folder, const char *name,
                        bool is_opened, struct error *error)
{
    g_autofree char *plain = g_strcanon(g_strdup(name + strspn(name, ".-")),
                                        G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_", '_');
    g_autofree char *target = g_strdup_printf("%s/traces/%s", workspace->path, plain);
    for (unsigned number = 2; mkdir(target, 0777) < 0; number++) {
        if (errno != EEXIST)
            return fail_errno(error, "cannot create %s", target);
        g_free(target);
        target = g_strdup_printf("%s/traces/%s_%u", workspace->path, plain, number);
    }

    g_autofree char *source = realpath(folder, NULL);
    bool is_inside = is_within(folder, workspace->path);
    if (!source || (is_inside ? rename(source, target) : link_files(source, target)) < 0)
        return fail_errno(error, "cannot put %s into %s", folder, workspace->path);
    add_to_list(workspace, target, is_opened);
    return 0;
}

int workspace_finish(struct workspace *workspace, struct error *error)
{
    g_autoptr(GString) script = g_string_new(script_head);
    for (unsigned i = 0; i < workspace->traces->len; i++) {
        const struct workspace_trace *trace =
            &g_array_index(workspace->traces, struct workspace_trace, i);
        if (!trace->is_opened)
            continue;
        /* A name has only letters, digits and ".-_", so it needs no quoting. */
        g_string_append_printf(script, " \\\n    --open \"$here/traces/%s\"", trace->name);

        /* An experiment is a folder of the default project, with an empty file for each trace. */
        g_autofree char *member =
            g_build_filename("Tracing/Experiments", WORKSPACE_EXPERIMENT, trace->name, NULL);
        if (workspace->opened > 1 && write_file(workspace, member, "", 0666, error) < 0)
            return -1;
    }
    g_string_append_c(script, '\n');
    if (write_file(workspace, WORKSPACE_SCRIPT, script->str, 0777, error) < 0)
        return -1;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (write_file(workspace, settings[i].path, settings[i].text, 0666, error) < 0)
            return -1;
    }
    workspace->is_unfinished = false;
    return 0;
}

void workspace_clear(struct workspace *workspace)
{
    if (workspace->is_unfinished)
        files_remove_tree(workspace->path);
    g_clear_pointer(&workspace->traces, g_array_unref);
}
