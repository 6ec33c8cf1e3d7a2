#include "replay/cli/path_hints.h"

#include <string.h>

#include "replay/base/files.h"
#include "replay/base/suggest.h"

void hint_unless_given(struct error *error, const char *hint)
{
    if (!*error->hint)
        error_hint(error, "%s", hint);
}

bool path_is_trace(const char *path)
{
    static const char *const signs[] = {"metadata", "kernel/metadata", "ust/uid", "ust/pid"};
    bool is_trace = false;
    for (size_t i = 0; !is_trace && i < G_N_ELEMENTS(signs); i++) {
        g_autofree char *sign = g_build_filename(path, signs[i], NULL);
        is_trace = g_file_test(sign, G_FILE_TEST_EXISTS);
    }
    return is_trace;
}

void hint_about_missing_path(const char *path, struct error *error)
{
    if (*error->hint || g_file_test(path, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *typed = g_path_get_basename(path);
    g_autoptr(GPtrArray) entries = files_list(folder);
    g_autofree const char **names = g_new0(const char *, entries->len + 1);
    for (unsigned i = 0; i < entries->len; i++)
        names[i] = strrchr(entries->pdata[i], '/') + 1;
    const char *near = suggest_word(typed, names, entries->len);
    g_autofree char *here = g_get_current_dir();
    if (near && g_str_has_suffix(path, typed) && !g_str_equal(near, typed))
        error_hint(error, "did you mean %.*s%s?", (int)(strlen(path) - strlen(typed)), path, near);
    else if (g_path_is_absolute(path))
        error_hint(error, "check the path");
    else
        error_hint(error, "check the path, which starts from %s", here);
}

void hint_about_inputs(const char *const *paths, struct error *error)
{
    if (path_is_trace(*paths))
        error_hint(error, "%s is an LTTng trace; an INPUT is a profiler's database or log", *paths);
    else if (g_str_equal(*paths, "-") || g_str_equal(*paths, "/dev/stdin"))
        error_hint(error, "standard input cannot be read: save it to a file, and name that");
    else
        hint_about_missing_path(*paths, error);
}

const char *path_of_likely_output(const char *const *inputs)
{
    unsigned last = g_strv_length((char **)inputs) - 1;
    return last > 0 && !g_file_test(inputs[last], G_FILE_TEST_EXISTS) ? inputs[last] : NULL;
}
