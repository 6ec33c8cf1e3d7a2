#include "replay/lttng/profiler.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static bool is_runnable(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path != NULL;
}

static bool chooses_what_to_trace(const char *const *words)
{
    for (; *words; words++) {
        if (g_regex_match_simple("^(--[a-z-]+-trace(=.*)?|-[rs])$", *words, 0, 0))
            return true;
    }
    return false;
}

static void add_words(GPtrArray *argv, const char *const *words)
{
    for (; *words; words++)
        g_ptr_array_add(argv, g_strdup(*words));
}

int profiler_plan(struct profiler *profiler, const char *command, const char *const *options,
                  char *const *program, const char *folder, struct error *error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return fail(error, "--profiler is not a command: %s", command);
    if (!is_runnable(words[0])) {
        error_hint(error, "add /opt/rocm/bin to the PATH, or name a profiler with --profiler");
        return fail(error, "cannot find the profiler %s", words[0]);
    }
    if (!is_runnable(program[0]))
        return fail(error, "cannot find the program %s", program[0]);

    GPtrArray *argv = g_ptr_array_new();
    add_words(argv, (const char *const *)words);
    profiler->environment = g_get_environ();
    if (g_regex_match_simple("(^|[ /])rocprof-sys[^/]*( |$)", command, 0, 0)) {
        profiler->environment =
            g_environ_setenv(profiler->environment, "ROCPROFSYS_USE_ROCPD", "ON", TRUE);
        profiler->environment =
            g_environ_setenv(profiler->environment, "ROCPROFSYS_OUTPUT_PATH", folder, TRUE);
    } else {
        if (!chooses_what_to_trace(options) && !chooses_what_to_trace((const char *const *)words))
            add_words(argv, (const char *const[]){"--runtime-trace", NULL});
        /* With a fixed name, the processes of one program would overwrite each other. */
        add_words(argv, (const char *const[]){"--output-format", "rocpd", "-d", folder, "-o",
                                              "%pid%", NULL});
    }
    add_words(argv, options);
    add_words(argv, (const char *const[]){"--", NULL});
    add_words(argv, (const char *const *)program);
    g_ptr_array_add(argv, NULL);
    profiler->argv = (char **)g_ptr_array_free(argv, FALSE);
    return 0;
}

void profiler_clear(struct profiler *profiler)
{
    g_clear_pointer(&profiler->argv, g_strfreev);
    g_clear_pointer(&profiler->environment, g_strfreev);
}
