#include "replay/lttng/profiler.h"

#include <glib.h>
#include <unistd.h>

enum {
    HELP_TIMEOUT_S = 20
};

static bool is_runnable(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path != NULL;
}

/* True if an option asks for kernels. An option is negated by a value such as "false". */
static bool asks_for_kernels(const char *const *words)
{
    g_autofree char *line = g_strjoinv(" ", (char **)words);
    return g_regex_match_simple("(^| )(--(kernel|runtime|sys)-trace|-[rs])"
                                "(?![ =](?i:false|f|no|n|off|0)( |$))([ =]|$)",
                                line, 0, 0);
}

static void add_words(GStrvBuilder *argv, const char *const *words)
{
    for (; *words; words++)
        g_strv_builder_add(argv, *words);
}

static void limit_time(void *unused G_GNUC_UNUSED)
{
    alarm(HELP_TIMEOUT_S);
}

/* Early releases of rocprofv3 have no --version, but the help lists what it can trace and write. */
static char *read_help(const char *const *command)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    add_words(argv, command);
    g_strv_builder_add(argv, "--help");
    g_auto(GStrv) words = g_strv_builder_end(argv);
    char *help = NULL;
    g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, limit_time,
                 NULL, &help, NULL, NULL, NULL);
    return help ? help : g_strdup("");
}

static int add_rocprofv3_options(struct profiler *profiler, GStrvBuilder *argv,
                                 const char *const *command, const char *const *options,
                                 const char *folder, struct error *error)
{
    g_autofree char *help = read_help(command);
    profiler->is_release_unknown = !strstr(help, "--hip-trace") && !strstr(help, "--output-format");
    bool has_rocpd = profiler->is_release_unknown || strstr(help, "rocpd");
    if (!has_rocpd && !(strstr(help, "--output-format") && strstr(help, "json"))) {
        error_hint(error, "use rocprofv3 from ROCm 6.2 or later, or run this profiler yourself and "
                          "give its output to the other commands");
        return fail(error, "the profiler %s is too old: it writes neither rocpd nor JSON",
                    command[0]);
    }
    /* ROCm 6.2 has neither --runtime-trace nor %hostname%. */
    bool is_first_release = !has_rocpd && !strstr(help, "--runtime-trace");
    if (!asks_for_kernels(options) && !asks_for_kernels(command))
        add_words(argv, is_first_release
                            ? (const char *const[]){"--hip-runtime-trace", "--marker-trace",
                                                    "--kernel-trace", "--memory-copy-trace", NULL}
                            : (const char *const[]){"--runtime-trace", NULL});
    /* With a shorter name, processes on one host or on two would overwrite each other's files. */
    g_autofree char *name =
        g_strconcat(is_first_release ? g_get_host_name() : "%hostname%", "_%pid%", NULL);
    add_words(argv, (const char *const[]){"--output-format", has_rocpd ? "rocpd" : "json", "-d",
                                          folder, "-o", name, NULL});
    return 0;
}

static void set_variable(struct profiler *profiler, const char *name, const char *value)
{
    profiler->environment = g_environ_setenv(profiler->environment, name, value, TRUE);
}

int profiler_plan(struct profiler *profiler, const char *command, const char *const *options,
                  char *const *program, const char *folder, struct error *error)
{
    g_auto(GStrv) words = NULL;
    profiler->is_none = g_str_equal(command, "none");
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return fail(error, "--profiler is not a command: %s", command);
    if (!profiler->is_none && !is_runnable(words[0])) {
        error_hint(error, "add /opt/rocm/bin to the PATH, or name a profiler with --profiler");
        return fail(error, "cannot find the profiler %s", words[0]);
    }
    if (!is_runnable(program[0]))
        return fail(error, "cannot find the program %s", program[0]);

    profiler->environment = g_get_environ();
    if (profiler->is_none) {
        set_variable(profiler, PROFILE_FOLDER_VARIABLE, folder);
        profiler->argv = g_strdupv((char **)program);
        return 0;
    }
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    add_words(argv, (const char *const *)words);
    if (g_regex_match_simple("(^|[ /])rocprof-sys[^/]*( |$)", command, 0, 0)) {
        set_variable(profiler, "ROCPROFSYS_USE_ROCPD", "ON");
        set_variable(profiler, "ROCPROFSYS_OUTPUT_PATH", folder);
    } else if (add_rocprofv3_options(profiler, argv, (const char *const *)words, options, folder,
                                     error) < 0) {
        return -1;
    }
    add_words(argv, options);
    g_strv_builder_add(argv, "--");
    add_words(argv, (const char *const *)program);
    profiler->argv = g_strv_builder_end(argv);
    return 0;
}

void profiler_clear(struct profiler *profiler)
{
    g_clear_pointer(&profiler->argv, g_strfreev);
    g_clear_pointer(&profiler->environment, g_strfreev);
}
