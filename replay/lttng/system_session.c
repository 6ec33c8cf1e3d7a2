#include "replay/lttng/system_session.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "replay/lttng/control.h"

enum {
    SUBBUFFERS = 8,
    SUBBUFFER_SIZE_MIN = 16 << 10,
    KERNEL_SUBBUFFER_SIZE_MAX = 4 << 20,
    USERSPACE_SUBBUFFER_SIZE_MAX = 1 << 20,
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

static int start_daemon(struct system_session *session, struct error *error)
{
    g_autofree char *program = control_find_sessiond(error);
    if (!program)
        return -1;
    char *argv[] = {program, "--sig-parent", session->has_kernel ? NULL : "--no-kernel", NULL};
    if (supervisor_spawn(argv, open("/dev/null", O_WRONLY | O_CLOEXEC), NULL, &session->daemon))
        return 0;
    error_hint(error, "run lttng-sessiond by hand to see why");
    return fail(error, "lttng-sessiond did not start");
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

static int start_recording(void *context, struct error *error)
{
    struct system_session *session = context;
    if ((session->has_kernel && check_kernel_rights(error) < 0) ||
        (lttng_session_daemon_alive() != 1 && start_daemon(session, error) < 0))
        return -1;
    g_autofree char *name = g_strdup_printf("rocm-record-%08x", g_random_int());
    int code = control_create(name, session->folder);
    if (code < 0)
        return fail(error, "cannot create a session: %s", lttng_strerror(code));
    g_strlcpy(session->name, name, sizeof session->name);
    if ((session->has_kernel && add_kernel(session, error) < 0) ||
        (*session->patterns && add_userspace(session, error) < 0))
        return -1;
    code = lttng_start_tracing(session->name);
    return code < 0 ? fail(error, "cannot start the session: %s", lttng_strerror(code)) : 0;
}

static int count_discarded(const struct system_session *session, bool is_kernel, uint64_t *count)
{
    struct lttng_handle *handle = open_domain(session, is_kernel);
    int code = handle ? control_count_discarded(handle, count) : -LTTNG_ERR_NOMEM;
    lttng_destroy_handle(handle);
    return code;
}

/* A daemon on which somebody has made a session meanwhile is no longer ours alone, and stays. */
static void stop_daemon(pid_t daemon)
{
    g_autofree struct lttng_session *sessions = NULL;
    if (daemon <= 0 || lttng_list_sessions(&sessions) > 0)
        return;
    kill(daemon, SIGTERM);
    waitpid(daemon, NULL, 0);
}

static int stop_recording(void *context, struct error *error)
{
    struct system_session *session = context;
    int code = 0;
    if (*session->name) {
        code = lttng_stop_tracing(session->name);
        if (code >= 0 && session->has_kernel)
            code = count_discarded(session, true, &session->kernel_discarded);
        if (code >= 0 && *session->patterns)
            code = count_discarded(session, false, &session->userspace_discarded);
        lttng_destroy_session(session->name);
    }
    stop_daemon(session->daemon);
    return code < 0 ? fail(error, "cannot stop the session: %s", lttng_strerror(code)) : 0;
}

const struct service system_session_service = {start_recording, stop_recording,
                                               sizeof(struct system_session)};
