#include "replay/lttng/record.h"

#include <unistd.h>

#include "replay/base/files.h"
#include "replay/base/print.h"
#include "replay/base/progress_display.h"
#include "replay/clock/machine.h"
#include "replay/ctf/ctf_graph.h"
#include "replay/lttng/foreground.h"
#include "replay/lttng/profiler.h"
#include "replay/lttng/replay.h"
#include "replay/lttng/system_session.h"

enum {
    /* A longer difference between two measurements means that the machine slept. */
    SUSPEND_MIN_NS = 1000000
};

struct recording {
    const struct record_options *options;
    const char *root, *profile; /* Absolute. */
    struct system_session session;
    struct process *supervisor; /* Owned; NULL if nothing but the GPU is recorded. */
    struct clock_facts facts;
};

static int start_session(struct recording *record, struct error *error)
{
    if (!record->session.has_kernel && !*record->session.patterns)
        return 0;
    record->supervisor = supervisor_start(&system_session_service, &record->session, error);
    if (record->supervisor && supervisor_await(record->supervisor))
        return 0;
    process_finish(record->supervisor, error);
    return -1;
}

/* Does all that can fail before the program runs. On failure, nothing of it is left. */
static int prepare(struct recording *record, struct error *error)
{
    g_autoptr(GPtrArray) entries = files_list(record->root);
    if (entries->len > 0) {
        error_hint(error, "choose another folder with -o");
        return fail(error, "the folder %s is not empty", record->options->output);
    }
    bool is_new = !g_file_test(record->root, G_FILE_TEST_EXISTS);
    if (g_mkdir_with_parents(record->profile, 0777) < 0)
        return fail_errno(error, "cannot create %s", record->profile);

    record->facts = clock_facts_measure();
    if (clock_facts_save(&record->facts, record->profile, error) == 0 &&
        start_session(record, error) == 0)
        return 0;
    files_remove_tree(record->profile);
    files_remove_tree(is_new ? record->root : record->session.folder);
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

static int replay_database(const struct recording *record, const char *database, bool is_aligned,
                           struct error *error)
{
    g_autofree char *output =
        g_build_filename(record->root, "gpu", database + strlen(record->profile), NULL);
    output[strlen(output) - strlen(".db")] = '\0';
    const char *paths[] = {database, NULL};
    struct replay replay = {
        .output = output,
        .align_with = (const char *const[]){is_aligned ? record->session.folder : NULL, NULL},
        .force = true, /* Its folder may hold the trace of another database. */
        .allows_empty = true,
        .clock_options.allows_mismatch =
            true, /* The program may have given itself another host name. */
        .always_forks = true,
        .began_us = g_get_monotonic_time(),
    };
    int status =
        record->options->open_driver(&replay.driver, paths, record->options->context, error);
    if (status == 0 && replay_run(&replay, error) < 0)
        status = fail(error, "cannot replay %s", database);
    struct result *result = result_open(stdout, OUTPUT_TEXT);
    if (print_is_quiet())
        result_mute_text(result);
    if (status == 0)
        replay_write_result(&replay, result);
    result_close(result);
    replay_clear(&replay);
    return status;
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
    g_autoptr(GPtrArray) traces = graph_find_traces(record->session.folder, &(struct error){0});
    if (record->supervisor && !traces)
        print_line("No system trace: no application registered with LTTng.");

    unsigned failures = 0;
    for (unsigned i = 0; i < databases->len; i++) {
        struct error fault = {0};
        failures += replay_database(record, databases->pdata[i], traces != NULL, &fault) < 0;
        fflush(stdout);
        print_error(&fault);
        if (watch_signal())
            return fail(error, "a replay was ended by a signal; the databases are in %s",
                        record->profile);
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
    g_autofree char *output = print_shell_word(record->options->output);
    if (!print_is_quiet())
        print_line("Recorded into %s. Next: rocm-lttng idle %s, or babeltrace2 %s",
                   record->options->output, output, output);
}

static int run_and_replay(struct recording *record, const struct profiler *profiler,
                          int *program_status, struct error *error)
{
    int status = foreground_run(profiler->argv, profiler->environment, program_status, error);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (process_finish(record->supervisor, error) < 0)
        status = -1;
    if (replay_all(record, error) < 0)
        status = -1;
    report(record);
    return status;
}

int record_run(const struct record_options *options, int *program_status, struct error *error)
{
    g_autofree char *root = g_canonicalize_filename(options->output, NULL);
    g_autofree char *profile = g_build_filename(root, "profile", NULL);
    g_autofree char *system = g_build_filename(root, "system", NULL);
    struct recording record = {
        options, root, profile,
        .session = {system, options->has_kernel, .patterns = options->userspace_patterns}};
    struct profiler profiler = {0};
    bool has_failed = profiler_plan(&profiler, options->profiler, options->profiler_arguments,
                                    options->program, profile, error) < 0 ||
                      prepare(&record, error) < 0 ||
                      run_and_replay(&record, &profiler, program_status, error) < 0;
    profiler_clear(&profiler);
    return has_failed ? fail(error, "cannot record %s", options->program[0]) : 0;
}
