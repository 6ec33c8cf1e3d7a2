#include "replay/lttng/system_session.h"

#include <grp.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/clock/machine.h"
#include "replay/lttng/control.h"
#include "replay/lttng/daemon.h"

enum {
    SUBBUFFERS = 8,
    SUBBUFFER_SIZE_MIN = 16 << 10,
    KERNEL_SUBBUFFER_SIZE_MAX = 4 << 20,
    USERSPACE_SUBBUFFER_SIZE_MAX = 1 << 20,
    POLL_US = 10000,
    RIVAL_DAEMON_POLLS = 200,
};

/* What Trace Compass's kernel analyses need, and the GPU driver's where the tracer has them. */
const char *const system_kernel_events[] = {
    "sched_switch",
    "sched_waking",
    "sched_wakeup*",
    "sched_migrate_task",
    "sched_pi_setprio",
    "sched_process_*",
    "irq_*",
    "softirq_*",
    "x86_irq_vectors_*",
    "timer_hrtimer_expire_*",
    "lttng_statedump_*",
    "amdgpu_*",
    "gpu_scheduler_*",
    "drm_sched_*",
    "drm_run_job",
    "dma_fence_*",
    NULL,
};

static int check_kernel_rights(struct error *error)
{
    if (getuid() == 0)
        return 0;
    const struct group *group = getgrnam("tracing");
    group = group ? group : getgrnam("_tracing");
    if (!group || !group_member(group->gr_gid)) {
        error_hint(error,
                   "run as root, or join the group: sudo usermod -aG %s $USER, and log in again",
                   group ? group->gr_name : "tracing");
        return fail(error,
                    "tracing the kernel needs root or the tracing group, and you have neither");
    }
    if (lttng_session_daemon_alive() == 1)
        return 0;
    error_hint(error, "start it with: sudo lttng-sessiond --daemonize");
    return fail(error, "you are in the tracing group, but no root session daemon is running");
}

/* Where an ordinary user's daemon has its sockets, or NULL if there is no such folder. */
static const char *find_home(void)
{
    return g_getenv("LTTNG_HOME") ? g_getenv("LTTNG_HOME") : g_getenv("HOME");
}

/* A daemon locks and fills $HOME/.lttng, so it needs another folder if that is not this node's. */
static int choose_home(struct system_session *session, struct error *error)
{
    const char *home = find_home();
    g_autofree char *sockets = home ? g_build_filename(home, ".lttng", NULL) : NULL;
    bool is_usable =
        home && files_is_writable(g_file_test(sockets, G_FILE_TEST_EXISTS) ? sockets : home);
    if (getuid() == 0 || (is_usable && !session->has_shared_home))
        return 0;
    g_autofree char *folder = daemon_make_socket_folder(error);
    if (!folder)
        return -1;
    g_strlcpy(session->report.home, folder, sizeof session->report.home);
    g_setenv("LTTNG_HOME", folder, TRUE);
    return 0;
}

static int start_daemon(struct system_session *session, struct error *error)
{
    g_autofree char *program = control_find_sessiond(false, error);
    if (!program || choose_home(session, error) < 0 ||
        (session->watchdog.log = watchdog_open_log(error)) < 0)
        return -1;
    char *argv[] = {program, "--sig-parent", session->has_kernel ? NULL : "--no-kernel", NULL};
    session->watchdog.is_ours =
        supervisor_spawn(argv, session->watchdog.log, NULL, &session->daemon);
    if (session->watchdog.is_ours)
        return 0;
    if (session->daemon > 0) {
        kill(-session->daemon, SIGKILL);
        waitpid(session->daemon, NULL, 0);
    }
    session->daemon = 0;
    /* Another process may have started a daemon at the same moment. */
    for (unsigned i = 0; i < RIVAL_DAEMON_POLLS; i++, g_usleep(POLL_US)) {
        if (lttng_session_daemon_alive() == 1)
            return ftruncate(session->watchdog.log, 0);
    }
    if (!watchdog_explain(&session->watchdog, error))
        error_hint(error, "run lttng-sessiond by hand to see why");
    return fail(error, "lttng-sessiond did not start");
}

/* The watchdog needs the id of a daemon that was running already. 0 if it cannot be read. */
static pid_t read_daemon_pid(void)
{
    g_autofree char *own =
        g_build_filename(find_home() ? find_home() : "", ".lttng/lttng-sessiond.pid", NULL);
    g_autofree char *text = machine_read(getuid() ? own : "/var/run/lttng/lttng-sessiond.pid");
    return (pid_t)g_ascii_strtoll(text, NULL, 10);
}

/* The largest power of two that keeps all CPUs' buffers within the budget. */
static uint64_t subbuffer_size(uint64_t budget, uint64_t size)
{
    uint64_t buffers = (uint64_t)sysconf(_SC_NPROCESSORS_CONF) * SUBBUFFERS;
    while (size > SUBBUFFER_SIZE_MIN && size * buffers > budget)
        size /= 2;
    return size;
}

static struct lttng_handle *open_domain(const struct system_session *session, bool is_kernel)
{
    struct lttng_domain domain = {.type = is_kernel ? LTTNG_DOMAIN_KERNEL : LTTNG_DOMAIN_UST,
                                  .buf_type =
                                      is_kernel ? LTTNG_BUFFER_GLOBAL : LTTNG_BUFFER_PER_UID};
    return lttng_create_handle(session->name, &domain);
}

static int add_channel(struct lttng_handle *handle, const char *name, uint64_t size,
                       const char *const *patterns)
{
    struct lttng_channel *channel = handle ? lttng_channel_create(&handle->domain) : NULL;
    if (!channel)
        return -LTTNG_ERR_NOMEM;
    g_strlcpy(channel->name, name, sizeof channel->name);
    channel->enabled = 1;
    channel->attr.overwrite = 0;
    channel->attr.num_subbuf = SUBBUFFERS;
    channel->attr.subbuf_size = size;
    int code = lttng_enable_channel(handle, channel);
    lttng_channel_destroy(channel);
    for (; code >= 0 && *patterns; patterns++)
        code = control_enable(handle, name, LTTNG_EVENT_TRACEPOINT, *patterns);
    return code;
}

static int add_kernel(const struct system_session *session, struct error *error)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct lttng_handle *handle = open_domain(session, true);
    /* A daemon that refuses a longer request hangs up before it is sent, and the reason is lost. */
    g_autofree struct lttng_event *offered = NULL;
    int code = handle ? lttng_list_tracepoints(handle, &offered) : -LTTNG_ERR_NOMEM;
    if (code >= 0)
        code = add_channel(handle, "kernel", subbuffer_size(memory / 16, KERNEL_SUBBUFFER_SIZE_MAX),
                           system_kernel_events);
    if (code >= 0)
        code = control_enable(handle, "kernel", LTTNG_EVENT_SYSCALL, "*");
    lttng_destroy_handle(handle);
    if (code == -LTTNG_ERR_NEED_ROOT_SESSIOND) {
        error_hint(error, "start one with: sudo lttng-sessiond --daemonize");
        return fail(error, "the session daemon that is running is not root's");
    }
    if (code == -LTTNG_ERR_KERN_NA) {
        error_hint(error,
                   "install lttng-modules-dkms for this kernel, and check that the daemon was "
                   "not started with --no-kernel");
        return fail(error, "the session daemon has no kernel tracer: lttng-modules is not loaded");
    }
    return code < 0 ? fail(error, "cannot trace the kernel: %s", lttng_strerror(code)) : 0;
}

static int add_userspace(const struct system_session *session, struct error *error)
{
    static const enum lttng_event_context_type contexts[] = {
        LTTNG_EVENT_CONTEXT_VPID, LTTNG_EVENT_CONTEXT_VTID, LTTNG_EVENT_CONTEXT_PROCNAME};
    struct statvfs shm = {0};
    statvfs("/dev/shm", &shm);
    struct lttng_handle *handle = open_domain(session, false);
    int code =
        add_channel(handle, "userspace",
                    subbuffer_size(shm.f_bavail * shm.f_frsize / 4, USERSPACE_SUBBUFFER_SIZE_MAX),
                    session->patterns);
    for (size_t i = 0; code >= 0 && i < G_N_ELEMENTS(contexts); i++)
        code = lttng_add_context(handle, &(struct lttng_event_context){.ctx = contexts[i]}, NULL,
                                 "userspace");
    lttng_destroy_handle(handle);
    return code < 0 ? fail(error, "cannot trace applications: %s", lttng_strerror(code)) : 0;
}

static int create_session(void *context, struct error *error)
{
    struct system_session *session = context;
    g_autofree char *name = g_strdup_printf("rocm-record-%08x", g_random_int());
    int code = control_create(name, session->report.folder);
    if (code < 0)
        return fail(error, "cannot create a session: %s", lttng_strerror(code));
    g_strlcpy(session->name, name, sizeof session->name);
    if ((session->has_kernel && add_kernel(session, error) < 0) ||
        (*session->patterns && add_userspace(session, error) < 0))
        return -1;
    code = lttng_start_tracing(session->name);
    return code < 0 ? fail(error, "cannot start the session: %s", lttng_strerror(code)) : 0;
}

int system_session_start(struct system_session *session, struct error *error)
{
    session->watchdog = (struct watchdog){&session->daemon, .log = -1};
    control_silence_library();
    if (control_check_release(error) < 0 ||
        (session->has_kernel && check_kernel_rights(error) < 0) ||
        (lttng_session_daemon_alive() != 1 && start_daemon(session, error) < 0))
        return -1;
    if (!session->watchdog.is_ours)
        session->daemon = read_daemon_pid();
    if (watchdog_call(&session->watchdog, create_session, session, error) < 0)
        return -1;
    session->started_ns = machine_now_ns(CLOCK_MONOTONIC);
    /* Only what the daemon says from now on can explain a loss. */
    return session->watchdog.is_ours ? ftruncate(session->watchdog.log, 0) : 0;
}

static int count_discarded(const struct system_session *session, bool is_kernel, uint64_t *count)
{
    struct lttng_handle *handle = open_domain(session, is_kernel);
    int code = handle ? control_count_discarded(handle, count) : -LTTNG_ERR_NOMEM;
    lttng_destroy_handle(handle);
    return code;
}

static int destroy_session(void *context, struct error *error)
{
    struct system_session *session = context;
    struct system_report *report = &session->report;
    int code = lttng_stop_tracing_no_wait(session->name);
    while (code >= 0 && (code = lttng_data_pending(session->name)) > 0)
        g_usleep(POLL_US);
    if (code >= 0 && session->has_kernel)
        code = count_discarded(session, true, &report->kernel.discarded_events);
    if (code >= 0 && *session->patterns)
        code = count_discarded(session, false, &report->userspace.discarded_events);
    lttng_destroy_session(session->name);
    if (code == -LTTNG_ERR_TRACE_ALREADY_STOPPED || code == -LTTNG_ERR_SESS_NOT_FOUND)
        return fail(error, "the session was %s while the program ran",
                    code == -LTTNG_ERR_SESS_NOT_FOUND ? "destroyed" : "stopped");
    if (code == -LTTNG_ERR_NO_SESSIOND)
        return fail(error, "lttng-sessiond ended while the program ran");
    return code < 0 ? fail(error, "cannot stop the session: %s", lttng_strerror(code)) : 0;
}

/* A daemon on which somebody has made a session meanwhile is no longer ours alone, and stays. */
static int stop_daemon(void *context, struct error *error G_GNUC_UNUSED)
{
    struct system_session *session = context;
    g_autofree struct lttng_session *sessions = NULL;
    int count = *session->report.home ? 0 : lttng_list_sessions(&sessions);
    for (int i = 0; i < count; i++) {
        if (!g_str_equal(sessions[i].name, session->name))
            return 0;
    }
    kill(session->daemon, SIGTERM);
    waitid(P_PID, (id_t)session->daemon, &(siginfo_t){0}, WEXITED | WNOWAIT);
    /* A daemon that was killed has left its helpers behind. */
    kill(-session->daemon, SIGKILL);
    return 0;
}

/* `trouble` is what went wrong with the session or in the daemon's log, if anything did. */
static void audit_domain(struct system_session *session, bool is_kernel,
                         const struct error *trouble, bool is_certain, struct domain_losses *losses)
{
    g_autofree char *folder =
        g_build_filename(session->report.folder, is_kernel ? "kernel" : "ust", NULL);
    losses->is_reason_known = trouble->depth;
    if (trouble->depth)
        g_strlcpy(losses->reason, trouble->causes[0], sizeof losses->reason);
    /* The kernel's clock, and a daemon that was running already, are outside our time namespace. */
    int64_t ahead_ns = clock_facts_measure().monotonic_offset_ns;
    ahead_ns = is_kernel ? ahead_ns : session->watchdog.is_ours ? 0 : MAX(ahead_ns, 0);
    unsigned traces = system_audit(folder, session->started_ns - ahead_ns,
                                   session->stopped_ns - ahead_ns, losses);
    session->report.trace_count += traces;
    /* There is no userspace folder if no application has registered. */
    if (!traces && (is_kernel || is_certain || g_file_test(folder, G_FILE_TEST_EXISTS)))
        g_strlcpy(losses->missing, "all its events", sizeof losses->missing);
    else if (is_certain && !*losses->missing)
        g_strlcpy(losses->missing, "an unknown number of events", sizeof losses->missing);
    if (*losses->missing && !*losses->reason)
        g_strlcpy(losses->reason, "the disk or /dev/shm was full", sizeof losses->reason);
}

void system_session_stop(struct system_session *session)
{
    struct watchdog *watchdog = &session->watchdog;
    struct error trouble = {0};
    session->stopped_ns = machine_now_ns(CLOCK_MONOTONIC);
    bool has_failed = *session->name && !watchdog->has_given_up &&
                      watchdog_call(watchdog, destroy_session, session, &trouble) < 0;
    struct error logged = {0};
    bool lacks_resource = watchdog_explain(watchdog, &logged) &&
                          watchdog_hint_at_limit(&logged, session->report.folder);
    if (watchdog->is_ours && !watchdog->has_given_up)
        watchdog_call(watchdog, stop_daemon, session, &(struct error){0});
    if (*session->report.home)
        files_remove_tree(session->report.home);
    if (!session->started_ns)
        return;

    const struct error *cause = lacks_resource || !has_failed ? &logged : &trouble;
    if (session->has_kernel)
        audit_domain(session, true, cause, has_failed, &session->report.kernel);
    /* An application whose buffers could not be made leaves no sign but the daemon's error. */
    if (*session->patterns)
        audit_domain(session, false, cause, has_failed || lacks_resource,
                     &session->report.userspace);
}
