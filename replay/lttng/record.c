#include "replay/lttng/record.h"

#include <unistd.h>

#include "replay/base/print.h"
#include "replay/clock/machine.h"
#include "replay/lttng/foreground.h"
#include "replay/lttng/linux_trace.h"
#include "replay/lttng/node_session.h"
#include "replay/lttng/profiler.h"
#include "replay/lttng/record_replay.h"
#include "replay/lttng/replay.h"

enum {
    /* A longer difference between two measurements means that the machine slept. */
    SUSPEND_MIN_NS = 1000000,
    /* The other ranks may wait for a failed one for ever, until the launcher sees it exit. */
    FAILED_RANK_WAIT_MS = 5000,
};

struct recording {
    const struct record_options *options;
    struct record_outcome *outcome;
    struct record_folder folder;
    struct profiler profiler;
    struct clock_facts facts;
    struct record_replay replays;
    bool has_session;
    struct node_session session;
    struct linux_trace linux_trace;
    struct error linux_error; /* Why there is no trace from the collector. */
};

static int join_session(struct recording *record, struct error *error)
{
    const struct record_folder *folder = &record->folder;
    struct system_session *system = &record->session.system;
    system->has_kernel = record->options->has_kernel;
    system->patterns = record->options->userspace_patterns;
    system->has_shared_home = folder->job.size;
    g_strlcpy(system->report.folder, folder->system, sizeof system->report.folder);
    g_autofree char *key = g_strdup_printf("%s %s %u %s", folder->job.id, g_get_host_name(),
                                           folder->job.size ? 0 : g_random_int(), folder->root);
    if (node_session_join(&record->session, key, error) < 0)
        return -1;
    record->has_session = true;
    char ***environment = &record->profiler.environment;
    if (*system->report.home)
        *environment = g_environ_setenv(*environment, "LTTNG_HOME", system->report.home, TRUE);
    /* By default an application waits only 3 s for a busy daemon, and its first events are lost. */
    if (*system->patterns)
        *environment = g_environ_setenv(*environment, "LTTNG_UST_REGISTER_TIMEOUT", "30000", FALSE);
    return 0;
}

static void report_domain(const struct recording *record, const char *title, const char *domain,
                          const struct domain_losses *losses)
{
    /* A job may have many nodes, so only those that lost something print a line. */
    bool is_job = record->folder.job.size;
    g_autofree char *where = is_job ? g_strconcat(" on ", g_get_host_name(), NULL) : g_strdup("");
    if (*losses->missing)
        print_warning("the %s trace%s is incomplete: it lacks %s. %s: %s", domain, where,
                      losses->missing, losses->is_reason_known ? "Reason" : "Likely reason",
                      losses->reason);
    if (losses->discarded_events)
        print_line("%s events lost%s: %s%s, which came faster than LTTng could write them", title,
                   where, *losses->missing ? "more than " : "",
                   label_count(losses->discarded_events).text);
    else if (!*losses->missing && !is_job && !print_is_quiet())
        print_line("%s events lost: 0", title);
    record->outcome->is_incomplete |= *losses->missing || losses->discarded_events;
}

/* Returns the folder of the session's traces, or NULL if there are none to align with. */
static const char *leave_session(struct recording *record)
{
    const struct system_session *system = &record->session.system;
    bool is_failed_rank = record->folder.job.size && record->outcome->program_status != 0;
    if (!node_session_leave(&record->session, is_failed_rank ? FAILED_RANK_WAIT_MS : -1)) {
        if (!is_failed_rank)
            print_warning("the system trace may be incomplete: the process that ran it has died");
        record->outcome->is_incomplete = true;
        return NULL;
    }
    bool has_traces = system->report.trace_count > 0;
    if (record->session.is_first && system->has_kernel)
        report_domain(record, "Kernel", "kernel", &system->report.kernel);
    if (record->session.is_first && *system->patterns)
        report_domain(record, "Userspace", "userspace", &system->report.userspace);
    if (record->session.is_first && !has_traces && !record->outcome->is_incomplete)
        print_line("No userspace trace: no application registered with LTTng.");
    return has_traces ? system->report.folder : NULL;
}

/* Only a source that the user asked for can keep the program from running. */
static int start_collector(struct recording *record, struct error *error)
{
    const struct record_options *options = record->options;
    struct collector_options settings = {options->linux_source, record->folder.is_first_on_node,
                                         options->temp_dir};
    if (!options->collects_linux)
        return 0;
    record->linux_trace.collector =
        collector_start(&settings, options->linux_source ? error : &record->linux_error);
    return options->linux_source && !record->linux_trace.collector ? -1 : 0;
}

static void stop_collector(struct recording *record)
{
    struct linux_trace *trace = &record->linux_trace;
    if (!trace->collector ||
        collector_stop(trace->collector, &trace->report, &record->linux_error) < 0 ||
        !trace->report.boottime_offset_ns)
        return;
    /* The program has entered a time namespace, and the profiler reads its clock. */
    struct clock_facts facts = record->facts;
    facts.boottime_offset_ns += trace->report.boottime_offset_ns;
    record->replays.program.first_ns += (uint64_t)trace->report.boottime_offset_ns;
    record->replays.program.last_ns += (uint64_t)trace->report.boottime_offset_ns;
    clock_facts_save(&facts, record->folder.profile, &record->linux_error);
}

static void write_linux_trace(struct recording *record)
{
    struct linux_trace *trace = &record->linux_trace;
    struct error *fault = &record->linux_error;
    g_autofree char *folder = g_build_filename(record->folder.system, "linux", NULL);
    trace->folder = folder;
    trace->reference = record->replays.reference;
    trace->clock_offset_ns = record->folder.clock_offset_ns;
    if (!fault->depth && linux_trace_write(trace, fault) == 0 && !record->replays.reference)
        record->replays.reference = record->folder.system;
    g_clear_pointer(&trace->collector, collector_destroy);

    const char *advice = source_kind_advice(trace->report.kind);
    if (fault->depth)
        print_warning("what Linux did was not recorded: %s", fault->causes[0]);
    else if (!print_is_quiet() && record->folder.job.rank == 0)
        print_line("Linux source: %s. %s", source_kind_keys[trace->report.kind],
                   advice && !record->options->has_kernel ? advice : "");
    if (!fault->depth && trace->report.lost_records)
        print_warning("Linux lost %s, and idle will call their time unknown",
                      label_many(trace->report.lost_records, "record").text);
    if (record->options->linux_source && (fault->depth || trace->report.lost_records))
        record->outcome->is_incomplete = true;
}

static int run_program(struct recording *record, struct error *error)
{
    const struct profiler *profiler = &record->profiler;
    struct foreground foreground = {0};
    record->replays.program.first_ns = (uint64_t)machine_now_ns(CLOCK_BOOTTIME);
    int status = foreground_prepare(&foreground, error);
    if (status == 0)
        status = start_collector(record, error);
    if (status == 0)
        status = foreground_spawn(&foreground, profiler->argv, profiler->environment, error);
    if (status == 0) {
        if (record->linux_trace.collector)
            collector_follow(record->linux_trace.collector, foreground.pid);
        record->outcome->program_status = foreground_wait(&foreground);
        record->replays.program.last_ns = (uint64_t)machine_now_ns(CLOCK_BOOTTIME);
        stop_collector(record);
    }
    foreground_finish(&foreground);
    return status;
}

static int refuse_empty_profile(const struct recording *record, struct error *error)
{
    const struct profiler *profiler = &record->profiler;
    if (profiler->is_none)
        error_hint(error, "have the program write its trace into $" PROFILE_FOLDER_VARIABLE
                          ", as with torch.profiler's export_chrome_trace()");
    else
        error_hint(error,
                   "%sa profiler writes when the program exits normally, and only if it used ROCm",
                   profiler->is_release_unknown
                       ? "the profiler may be too old for rocpd, which came in ROCm 7.0; if not, "
                       : "");
    const char *message = profiler->is_none ? "found no profile that the program wrote"
                                            : "the profiler wrote no database";
    if (!record->folder.job.size)
        return fail(error, "%s", message);
    /* Not every rank uses a GPU, and a launcher would end the whole job if this one failed. */
    print_warning("rank %u: %s; %s", record->folder.job.rank, message, error->hint);
    *error->hint = '\0';
    return 0;
}

static int replay_profiles(struct recording *record, struct error *error)
{
    g_autoptr(GPtrArray) profiles =
        record_find_profiles(&record->replays, record->profiler.is_none);
    if (profiles->len == 0)
        return refuse_empty_profile(record, error);
    return record->options->skips_replay ? 0 : record_replay_all(&record->replays, profiles, error);
}

static void warn_of_conditions(const struct recording *record)
{
    int64_t slept_ns = clock_facts_measure().suspended_ns - record->facts.suspended_ns;
    if (slept_ns > SUSPEND_MIN_NS)
        print_warning("the machine slept for %s meanwhile, and later GPU events are late by that",
                      label_duration((uint64_t)slept_ns).text);
    const char *launcher = record->replays.launcher;
    g_autofree char *output = print_shell_word(record->options->output);
    if (launcher)
        print_warning("%s ran inside record, so Linux was not recorded for the ranks on other "
                      "hosts; put it first: %s [OPTION]... rocm-lttng record -o %s -- PROGRAM",
                      launcher, launcher, output);
}

static void print_next_step(const struct recording *record)
{
    const struct launcher_rank *job = &record->folder.job;
    g_autofree char *output = print_shell_word(record->options->output);
    g_autofree char *ranks = g_strdup_printf(" rank 0 of %u", job->size);
    g_autofree char *replay = g_strdup_printf(
        record->replays.reference ? "rocm-lttng replay %1$s --align-with %1$s/system -o %1$s/gpu"
                                  : "rocm-lttng replay %1$s -o %1$s/gpu",
        output);
    g_autofree char *show = replay_babeltrace_command(record->options->output, NULL);
    if (!print_is_quiet() && job->rank == 0)
        print_line("Recorded%s into %s%s. Next: rocm-lttng idle %s, or %s", job->size ? ranks : "",
                   record->options->output,
                   record->outcome->is_incomplete ? ", with parts missing" : "", output,
                   record->options->skips_replay ? replay : show);
}

static int record_program(struct recording *record, struct error *error)
{
    const struct record_options *options = record->options;
    struct record_folder *folder = &record->folder;
    if (profiler_plan(&record->profiler, options->profiler, options->profiler_arguments,
                      options->program, folder->profile, error) < 0 ||
        record_folder_create(folder, options->output, error) < 0)
        return -1;
    if (!record->replays.launcher)
        record_folder_name_host(folder);
    record->facts = clock_facts_measure();
    bool wants_session = options->has_kernel || *options->userspace_patterns;
    if (clock_facts_save(&record->facts, folder->profile, error) < 0 ||
        (wants_session && join_session(record, error) < 0) || run_program(record, error) < 0) {
        if (record->has_session)
            node_session_leave(&record->session, folder->job.size ? FAILED_RANK_WAIT_MS : -1);
        watchdog_hint_at_limit(error, folder->root);
        record_folder_remove(folder);
        return -1;
    }

    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (record->has_session)
        record->replays.reference = leave_session(record);
    if (options->collects_linux)
        write_linux_trace(record);
    else if (options->has_kernel && record->replays.reference && !print_is_quiet() &&
             folder->job.rank == 0)
        print_line("Linux source: lttng.");
    int status = replay_profiles(record, error);
    warn_of_conditions(record);
    if (status == 0)
        print_next_step(record);
    return status;
}

int record_run(const struct record_options *options, struct record_outcome *outcome,
               struct error *error)
{
    g_autofree struct recording *record = g_new0(struct recording, 1);
    record->options = options;
    record->outcome = outcome;
    record->replays = (struct record_replay){options, &record->folder,
                                             .launcher = launcher_in_command(options->program)};
    /* Whoever started us may ignore SIGCHLD, and we could then wait for no child. */
    signal(SIGCHLD, SIG_DFL);
    record_folder_init(&record->folder, options->output);
    int status = record_program(record, error);
    if (status < 0 && record->folder.job.size)
        error_add(error, "cannot record %s on rank %u", options->program[0],
                  record->folder.job.rank);
    else if (status < 0)
        error_add(error, "cannot record %s", options->program[0]);
    g_clear_pointer(&record->linux_trace.collector, collector_destroy);
    profiler_clear(&record->profiler);
    record_folder_clear(&record->folder);
    return status;
}
