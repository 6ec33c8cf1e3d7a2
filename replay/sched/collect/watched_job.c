#include "replay/sched/collect/watched_job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "replay/clock/machine.h"
#include "replay/sched/collect/procfs.h"

enum {
    /* Searching for threads takes at most one part in this many of a CPU. */
    SCAN_SHARE = 400,
    /* All threads are checked this often for facts that are due to be read. */
    SWEEP_PERIOD_NS = 100000000,
};

/* A thread's facts change most often when it is young, so each wait is as long as its age. */
#define REFRESH_MIN_NS (INT64_C(2) * TICK_MIN_NS)
#define REFRESH_MAX_NS (10 * SECOND_NS)

static void thread_free(void *item)
{
    struct watched_thread *thread = item;
    if (thread->polled.schedstat >= 0)
        close(thread->polled.schedstat);
    if (thread->syscall_file >= 0)
        close(thread->syscall_file);
    g_free(thread);
}

static void process_free(void *process)
{
    address_space_clear(&((struct watched_process *)process)->space);
    g_free(process);
}

/* Returns the ids of this process's children, which all belong to its main thread. */
static GArray *list_children(const struct watched_job *job)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    procfs_children(job->self_id, ids);
    return ids;
}

void job_init(struct watched_job *job, const char *temp_dir)
{
    struct task_status status = {0};
    procfs_status(0, 0, &status);
    *job = (struct watched_job){
        .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, process_free),
        .by_proc_id = g_hash_table_new(NULL, NULL),
        .due = g_array_new(FALSE, FALSE, sizeof(int32_t)),
        .tick_ns = TICK_MIN_NS,
        .own_children = g_array_new(FALSE, FALSE, sizeof status),
        .self_id = status.id,
        .level = status.level,
        .loadavg = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
    };
    event_spool_init(&job->spool, temp_dir);
    cpu_limits_init(&job->limits);
    g_autoptr(GArray) children = list_children(job);
    for (unsigned i = 0; i < children->len; i++) {
        if (procfs_status(g_array_index(children, int32_t, i), job->level, &status))
            g_array_append_val(job->own_children, status);
    }
}

void job_clear(struct watched_job *job)
{
    g_hash_table_destroy(job->threads);
    g_hash_table_destroy(job->processes);
    g_hash_table_destroy(job->by_proc_id);
    g_array_unref(job->due);
    g_array_unref(job->own_children);
    if (job->loadavg >= 0)
        close(job->loadavg);
    cpu_limits_clear(&job->limits);
    event_spool_clear(&job->spool);
}

uint64_t job_now_ns(void)
{
    return (uint64_t)machine_now_ns(CLOCK_MONOTONIC);
}

static void set_proc_id(struct watched_job *job, struct watched_thread *thread, int32_t id)
{
    thread->proc_id = id;
    g_hash_table_insert(job->by_proc_id, GINT_TO_POINTER(id), thread);
    if (thread->tid == thread->process->pid)
        thread->process->proc_id = id;
}

struct watched_thread *job_thread(struct watched_job *job, int32_t pid, int32_t tid,
                                  uint64_t time_ns)
{
    struct watched_thread *thread = job_find_thread(job, tid);
    if (thread)
        return thread;
    struct watched_process *process = g_hash_table_lookup(job->processes, GINT_TO_POINTER(pid));
    if (!process) {
        process = g_new(struct watched_process, 1);
        *process = (struct watched_process){pid, .vpid = pid};
        g_hash_table_insert(job->processes, GINT_TO_POINTER(pid), process);
    }
    process->threads++;
    thread = g_new(struct watched_thread, 1);
    *thread = (struct watched_thread){
        process,
        tid,
        .trace_tid = job->awaits_kernel_tids ? 0 : tid,
        .born_ns = time_ns,
        .since_ns = time_ns,
        .state = SCHED_unknown,
        .syscall_file = -1,
        .polled.schedstat = -1,
    };
    g_hash_table_insert(job->threads, GINT_TO_POINTER(tid), thread);
    g_array_append_val(job->due, tid);
    if (job->level == 0 && job->self_id)
        set_proc_id(job, thread, tid);
    return thread;
}

int job_syscall_file(struct watched_thread *thread)
{
    if (thread->syscall_file < 0)
        thread->syscall_file = procfs_open(thread->proc_id, "syscall");
    return thread->syscall_file;
}

/* A process that uses a GPU has many threads, and its main or its busiest thread launches work. */
static uint64_t importance(const struct watched_thread *thread)
{
    bool is_main = thread->tid == thread->process->pid;
    bool is_running = thread->state == SCHED_running;
    return (thread->recent_run_ns + (is_main || is_running ? SWEEP_PERIOD_NS : 0)) *
           thread->process->threads;
}

int job_thread_compare(const void *left, const void *right)
{
    uint64_t a = importance(*(struct watched_thread *const *)left);
    uint64_t b = importance(*(struct watched_thread *const *)right);
    return (a < b) - (a > b);
}

void job_write(struct watched_job *job, const struct watched_thread *thread,
               struct linux_event event)
{
    event.tid = thread->trace_tid;
    if (event.tid)
        event_spool_add(&job->spool, &event, NULL);
}

void job_write_identity(struct watched_job *job, const struct watched_thread *thread,
                        uint64_t time_ns)
{
    job_write(job, thread,
              (struct linux_event){LINUX_thread, time_ns, .pid = thread->process->pid,
                                   .vtid = thread->vtid, .vpid = thread->process->vpid,
                                   .name = thread->name});
}

void job_set_state(struct watched_job *job, struct watched_thread *thread, enum sched_state state,
                   int32_t cpu, uint64_t time_ns)
{
    if (thread->state == SCHED_running && time_ns > thread->since_ns)
        thread->recent_run_ns += time_ns - thread->since_ns;
    thread->state = state;
    thread->since_ns = time_ns;
    /* The CPU set matters when the thread has to wait, so it is read again then. */
    if (state == SCHED_preempted && time_ns >= thread->binding_ns + TICK_MAX_NS) {
        thread->binding_ns = time_ns;
        g_array_append_val(job->due, thread->tid);
    }
    job_write(job, thread,
              (struct linux_event){LINUX_state, time_ns, .cpu = cpu,
                                   .period_ns = thread->polled.period_ns,
                                   .state = state ? sched_state_keys[state] : "exited"});
}

void job_write_throttling(struct watched_job *job, const struct watched_thread *thread,
                          struct window wait)
{
    if (!cpu_quota_explains(thread->process->quota, &wait))
        return;
    job_write(job, thread, (struct linux_event){LINUX_throttle, wait.first_ns, .is_throttled = 1});
    job_write(job, thread, (struct linux_event){LINUX_throttle, .time = wait.last_ns});
}

void job_end_thread(struct watched_job *job, struct watched_thread *thread, uint64_t time_ns)
{
    struct watched_process *process = thread->process;
    job_set_state(job, thread, SCHED_none, -1, MAX(time_ns, thread->since_ns));
    g_hash_table_remove(job->by_proc_id, GINT_TO_POINTER(thread->proc_id));
    g_hash_table_remove(job->threads, GINT_TO_POINTER(thread->tid));
    if (--process->threads == 0)
        g_hash_table_remove(job->processes, GINT_TO_POINTER(process->pid));
}

static bool is_dead(const struct task_status *status)
{
    return status->state == 'Z' || status->state == 'X';
}

/* Adds the process's threads to the job, and appends their children to `queue`. */
static void scan_process(struct watched_job *job, int32_t id, GArray *queue, uint64_t now_ns)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", id);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        int32_t task = (int32_t)strtol(name, NULL, 10);
        struct task_status status;
        if (!g_hash_table_contains(job->by_proc_id, GINT_TO_POINTER(task)) &&
            procfs_status(task, job->level, &status) && !is_dead(&status))
            set_proc_id(job, job_thread(job, status.pid, status.tid, now_ns), task);
        procfs_children(task, queue);
    }
}

static bool is_own_child(const struct watched_job *job, int32_t proc_id, int32_t pid)
{
    for (unsigned i = 0; i < job->own_children->len; i++) {
        const struct task_status *child = &g_array_index(job->own_children, struct task_status, i);
        if (child->id == proc_id || child->pid == pid)
            return true;
    }
    return false;
}

/* The last field of /proc/loadavg is the id of the newest task. A container may fake that file. */
static bool may_have_new_tasks(struct watched_job *job, uint64_t now_ns)
{
    char text[128];
    const char *last = procfs_reread(job->loadavg, text, sizeof text) ? strrchr(text, ' ') : NULL;
    long newest = last ? strtol(last, NULL, 10) : 0;
    bool has_changed = newest != job->newest_task || !newest;
    job->newest_task = newest;
    return has_changed || now_ns >= job->scanned_ns + SECOND_NS;
}

void job_scan(struct watched_job *job, uint64_t now_ns)
{
    if (now_ns < job->scan_paid_ns || !may_have_new_tasks(job, now_ns))
        return;
    int64_t before_ns = machine_now_ns(CLOCK_THREAD_CPUTIME_ID);
    g_autoptr(GArray) queue = list_children(job);
    for (unsigned i = 0; i < queue->len; i++) {
        if (!is_own_child(job, g_array_index(queue, int32_t, i), 0))
            scan_process(job, g_array_index(queue, int32_t, i), queue, now_ns);
    }
    uint64_t cost_ns = (uint64_t)(machine_now_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
    /* The share that went unused in the last second pays for a burst of searches. */
    job->scan_paid_ns =
        MAX(job->scan_paid_ns + SECOND_NS, now_ns) - SECOND_NS + SCAN_SHARE * cost_ns;
    job->scanned_ns = now_ns;
}

static bool read_boottime_offset(int32_t id, int64_t *offset_ns)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/timens_offsets", id);
    return machine_read_namespace_offset(path, "boottime", offset_ns);
}

static void refresh_process(struct watched_job *job, struct watched_process *process)
{
    const struct cpu_quota *quota = cpu_limits_quota(&job->limits, process->proc_id);
    process->quota = quota ? quota : process->quota;
    int64_t theirs_ns, ours_ns;
    if (read_boottime_offset(process->proc_id, &theirs_ns) &&
        read_boottime_offset(job->self_id, &ours_ns) && theirs_ns != ours_ns)
        job->boottime_offset_ns = theirs_ns - ours_ns;
}

/* Returns false if the thread no longer exists. */
static bool refresh_thread(struct watched_job *job, struct watched_thread *thread, uint64_t now_ns)
{
    struct task_status status;
    bool is_first = !thread->refresh_ns;
    int64_t age_ns = (int64_t)(now_ns - thread->born_ns);
    thread->refresh_ns = now_ns + (uint64_t)CLAMP(age_ns, REFRESH_MIN_NS, REFRESH_MAX_NS);
    if (!procfs_status(thread->proc_id, job->level, &status) || is_dead(&status))
        return is_first || thread->state != SCHED_unknown;
    if (status.vtid != thread->vtid || !g_str_equal(status.name, thread->name)) {
        thread->vtid = status.vtid;
        thread->process->vpid = status.vpid;
        g_strlcpy(thread->name, status.name, sizeof thread->name);
        job_write_identity(job, thread, is_first ? thread->born_ns : now_ns);
    }
    if (thread->tid == thread->process->pid)
        refresh_process(job, thread->process);
    return true;
}

static void refresh_binding(struct watched_job *job, struct watched_thread *thread, uint64_t now_ns)
{
    const struct cpu_binding *binding = cpu_limits_binding(&job->limits, thread->tid);
    if (!binding || !thread->trace_tid || binding == thread->binding)
        return;
    thread->binding = binding;
    job_write(job, thread,
              (struct linux_event){LINUX_affinity, now_ns, .cpus = binding->cpus,
                                   .cpu_count = binding->cpu_count,
                                   .numa_nodes = binding->numa_nodes});
}

static void sweep_thread(void *tid G_GNUC_UNUSED, void *item, void *context)
{
    struct watched_thread *thread = item;
    struct watched_job *job = context;
    thread->recent_run_ns -= thread->recent_run_ns / 16;
    if (thread->refresh_ns <= job->sweep_ns)
        g_array_append_val(job->due, thread->tid);
}

void job_refresh(struct watched_job *job, uint64_t now_ns)
{
    if (now_ns >= job->sweep_ns + SWEEP_PERIOD_NS) {
        job->sweep_ns = now_ns;
        g_hash_table_foreach(job->threads, sweep_thread, job);
    }
    unsigned kept = 0;
    for (unsigned i = 0; i < job->due->len; i++) {
        struct watched_thread *thread = job_find_thread(job, g_array_index(job->due, int32_t, i));
        if (!thread)
            continue;
        bool is_due = now_ns >= thread->refresh_ns;
        /* A source notices an exit itself, unless it has lost the record of it. */
        if (is_due && thread->proc_id && !refresh_thread(job, thread, now_ns)) {
            job_end_thread(job, thread, now_ns);
            continue;
        }
        refresh_binding(job, thread, now_ns);
        /* A new process is likely to exec and to bind itself before the next sweep. */
        if (thread->tid == thread->process->pid && now_ns < thread->born_ns + SWEEP_PERIOD_NS)
            g_array_index(job->due, int32_t, kept++) = thread->tid;
    }
    g_array_set_size(job->due, kept);
}

void job_reap_orphans(const struct watched_job *job, pid_t program)
{
    for (;;) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 || !child.si_pid ||
            child.si_pid == program || is_own_child(job, 0, child.si_pid))
            return;
        waitpid(child.si_pid, NULL, WNOHANG);
    }
}
