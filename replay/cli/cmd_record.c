#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/base/print.h"
#include "replay/cli/commands.h"
#include "replay/clock/machine.h"
#include "replay/ctf/ctf_graph.h"
#include "replay/lttng/child.h"
#include "replay/lttng/profiler.h"
#include "replay/lttng/warden.h"

enum {
    OUTPUT,
    KERNEL,
    USERSPACE,
    PROFILER,
    PROFILER_ARG,
};

static const struct option_spec options[] = {
    [OUTPUT] = {"output", 'o', "DIR", "The folder for everything, new or empty."},
    [KERNEL] = {"kernel", 'k', NULL,
                "Record scheduling, system calls, interrupts and the\nGPU driver."},
    [USERSPACE] = {"userspace", 'u', "EVENTS",
                   "Record the LTTng-UST events that match, such as\n'my_app:*'. May be repeated."},
    [PROFILER] = {"profiler", 0, "COMMAND",
                  "Run this in place of rocprofv3: rocprof-sys-run, or\na wrapper that takes "
                  "rocprofv3's options."},
    [PROFILER_ARG] = {"profiler-arg", 0, "ARG", "Pass this to the profiler. May be repeated."},
};

enum {
    /* A longer difference between two measurements means that the machine slept. */
    SUSPEND_MIN_NS = 1000000
};

struct recording {
    const struct arguments *arguments;
    const char *output;
    char *root, *profile, *system; /* Owned; absolute. */
    bool has_made_root, has_session;
    struct profiler profiler;
    struct system_session session;
    struct warden warden;
    struct clock_facts facts;
    int program_status;
};

/* Does all that can fail before the program runs. On failure, nothing of it is left. */
static int prepare(struct recording *record, struct error *error)
{
    g_autoptr(GPtrArray) entries = files_list(record->root);
    if (entries->len > 0) {
        error_hint(error, "choose another folder with -o");
        return fail(error, "the folder %s is not empty", record->output);
    }
    record->has_made_root = !g_file_test(record->root, G_FILE_TEST_EXISTS);
    if (g_mkdir_with_parents(record->profile, 0777) < 0)
        return fail_errno(error, "cannot create %s", record->profile);

    record->facts = clock_facts_measure();
    if (clock_facts_save(&record->facts, record->profile, error) == 0 &&
        (!record->has_session || warden_begin(&record->warden, &record->session, error) == 0))
        return 0;
    files_remove_tree(record->profile);
    files_remove_tree(record->has_made_root ? record->root : record->system);
    return -1;
}

static void find_databases(const char *folder, GPtrArray *found)
{
    g_autoptr(GPtrArray) entries = files_list(folder);
    for (unsigned i = 0; i < entries->len; i++) {
        const char *path = entries->pdata[i];
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            find_databases(path, found);
        else if (g_str_has_suffix(path, ".db"))
            g_ptr_array_add(found, g_strdup(path));
    }
}

/* The filters and the like are for the replays. */
static void pass_options(const struct arguments *arguments, GPtrArray *argv)
{
    for (unsigned i = 0; i < reading_options.count; i++) {
        const struct option_spec *option = &reading_options.options[i];
        for (const char *const *value = arguments_shared(arguments, i); *value; value++)
            g_ptr_array_add(
                argv, g_strconcat("--", option->name, option->value ? "=" : "", *value, NULL));
    }
    if (print_is_quiet())
        g_ptr_array_add(argv, g_strdup("--quiet"));
}

/* A process can run one private session, so each replay is a process. Gives its wait status. */
static int replay_one(const struct recording *record, char *database, bool is_aligned, int *status,
                      struct error *error)
{
    g_autofree char *name = g_strdup(database + strlen(record->profile) + 1);
    name[strlen(name) - strlen(".db")] = '\0';
    g_autofree char *output = g_build_filename(record->root, "gpu", name, NULL);
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    if (!self)
        return fail(error, "cannot find this program through /proc");
    /*
     * Its folder may hold another database's. It belongs with the system trace, even if the program
     * gave itself another host name.
     */
    const char *words[] = {
        self,           "replay",       database,     "-o",
        output,         "--force",      "--empty-ok", is_aligned ? "--allow-mismatch" : NULL,
        "--align-with", record->system, NULL};
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    for (const char **word = words; *word; word++)
        g_ptr_array_add(argv, g_strdup(*word));
    pass_options(record->arguments, argv);
    g_ptr_array_add(argv, NULL);
    fflush(stdout);
    return child_run((char **)argv->pdata, environ, status, error);
}

static int replay_all(const struct recording *record, struct error *error)
{
    g_autoptr(GPtrArray) databases = g_ptr_array_new_with_free_func(g_free);
    find_databases(record->profile, databases);
    if (databases->len == 0) {
        error_hint(error,
                   "a profiler writes when the program exits normally, and only if it used ROCm");
        return fail(error, "the profiler wrote no database");
    }
    g_autoptr(GPtrArray) traces = graph_find_traces(record->system, &(struct error){0});
    if (record->has_session && !traces)
        print_line("No system trace: no application registered with LTTng.");

    unsigned failures = 0;
    for (unsigned i = 0; i < databases->len; i++) {
        int status;
        if (replay_one(record, databases->pdata[i], traces != NULL, &status, error) < 0)
            return -1;
        if (WIFSIGNALED(status))
            return fail(error, "a replay was ended by a signal; the databases are in %s",
                        record->profile);
        failures += WEXITSTATUS(status) != EXIT_COMPLETE && WEXITSTATUS(status) != EXIT_PARTIAL;
    }
    return failures
               ? fail(error, "%u of %u databases could not be replayed", failures, databases->len)
               : 0;
}

static void report(const struct recording *record)
{
    if (print_is_quiet() ? record->session.kernel_discarded : record->session.has_kernel)
        print_line("Kernel events lost: %s", label_count(record->session.kernel_discarded).text);
    if (print_is_quiet() ? record->session.userspace_discarded : *record->session.patterns != NULL)
        print_line("Userspace events lost: %s",
                   label_count(record->session.userspace_discarded).text);
    int64_t slept_ns = clock_facts_measure().suspended_ns - record->facts.suspended_ns;
    if (slept_ns > SUSPEND_MIN_NS)
        print_warning("the machine slept for %s meanwhile, and later GPU events are late by that",
                      label_duration((uint64_t)slept_ns).text);
    g_autofree char *output = print_shell_word(record->output);
    if (!print_is_quiet())
        print_line("Recorded into %s. Next: rocm-lttng idle %s, or babeltrace2 %s", record->output,
                   output, output);
}

static int run_and_replay(struct recording *record, struct error *error)
{
    int status = child_run(record->profiler.argv, record->profiler.environment,
                           &record->program_status, error);
    /* Standard output is the program's. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (record->has_session && warden_end(&record->warden, &record->session, error) < 0)
        status = -1;
    if (replay_all(record, error) < 0)
        status = -1;
    report(record);
    return status;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char *const *given = arguments->options;
    if (!given[OUTPUT]) {
        error_hint(error, "add -o DIR before the program");
        error_add(error, "record needs --output");
        return EXIT_USAGE;
    }
    SCOPED_READING(reading);
    if (reading_parse(&reading, arguments, error) < 0)
        return EXIT_USAGE;
    g_autofree char *root = g_canonicalize_filename(given[OUTPUT], NULL);
    g_autofree char *profile = g_build_filename(root, "profile", NULL);
    g_autofree char *system = g_build_filename(root, "system", NULL);
    struct recording record = {
        .arguments = arguments,
        .output = given[OUTPUT],
        .root = root,
        .profile = profile,
        .system = system,
        .has_session = given[KERNEL] || given[USERSPACE],
        .session = {.folder = system,
                    .has_kernel = given[KERNEL] != NULL,
                    .patterns = arguments_all(arguments, USERSPACE)},
    };
    bool has_failed =
        profiler_plan(&record.profiler, given[PROFILER] ? given[PROFILER] : "rocprofv3",
                      arguments_all(arguments, PROFILER_ARG), arguments->rest, profile,
                      error) < 0 ||
        prepare(&record, error) < 0 || run_and_replay(&record, error) < 0;
    profiler_clear(&record.profiler);
    if (has_failed)
        error_add(error, "cannot record %s", arguments->rest[0]);
    if (record.program_status == 0)
        return has_failed ? EXIT_FAILED : EXIT_COMPLETE;
    fflush(stdout);
    print_error(error);
    /* Any status may be the program's, so none may be taken for ours. */
    _exit(child_imitate(record.program_status));
}

const struct command record_command = {
    .name = "record",
    .summary = "Run a program, and trace its GPU work with the system around it.",
    .rest = "PROGRAM",
    .description =
        "Run a program under rocprofv3 while LTTng records the kernel and applications, then\n"
        "replay each database on the same clock. DIR/system, DIR/gpu and DIR/profile get\n"
        "the system's traces, the GPU's traces and the databases.",
    .options = options,
    .option_count = G_N_ELEMENTS(options),
    .shared = &reading_options,
    .epilogue =
        "Exit status:\n  the program's; if that is 0, or it never ran:\n  0  complete\n  1  "
        "failed\n  2  wrong usage\n"
        "\nExample:\n  rocm-lttng record -o run --kernel -- ./train --epochs 1 && babeltrace2 run",
    .run = run,
};
