#include "replay/sched/collect/collector.h"

#include <linux/seccomp.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <urcu/uatomic.h>

#include "replay/base/worker_thread.h"
#include "replay/clock/machine.h"
#include "replay/sched/collect/node_tracer.h"
#include "replay/sched/collect/perf_source.h"
#include "replay/sched/collect/proc_source.h"

/* The inode of the machine's first PID namespace, whose ids are the kernel's own. */
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

enum {
    /* This often, orphans are reaped and the tick is fitted to what the collector costs. */
    REVIEW_PERIOD_NS = 250000000,
    /* The collector aims at no more than one part in this many of a CPU. */
    CPU_SHARE = 45,
    /* A job with no more threads than this always has the shortest tick. */
    SMALL_JOB_THREADS = 16,
};

struct collector {
    struct watched_job job;
    struct symbolizer *symbolizer;
    int epoll;
    struct tracefs tracefs;
    struct node_tracer *node;
    struct perf_source *perf;
    struct proc_source *proc;

    struct rlimit file_limit; /* As the program gets it. */
    pid_t program;
    struct worker_thread *thread;
    struct error thread_error;
    int is_stopping;
    struct collector_report report;
    struct linux_event event;
};

static void close_sources(struct collector *collector)
{
    g_clear_pointer(&collector->node, node_tracer_close);
    g_clear_pointer(&collector->perf, perf_source_close);
    g_clear_pointer(&collector->proc, proc_source_close);
    tracefs_close(&collector->tracefs);
}

/* A seccomp filter may kill the caller of a forbidden system call, so a child tries it first. */
static bool is_fatal_call(long number)
{
    if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER)
        return false;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        syscall(number, NULL, 0, 0, -1, 0);
        _exit(0);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status);
}

static bool open_source(struct collector *collector, enum source_kind kind, bool traces_node,
                        struct error *error)
{
    struct watched_job *job = &collector->job;
    struct tracefs *tracefs = kind == SOURCE_tracepoints ? &collector->tracefs : NULL;
    if (kind == SOURCE_proc)
        return (collector->proc = proc_source_open(job, error));
    if (is_fatal_call(SYS_perf_event_open))
        error_add(error, "a seccomp filter forbids perf_event_open");
    else if (!tracefs || tracefs_open(tracefs, !is_fatal_call(SYS_fsopen), error) == 0)
        collector->perf =
            perf_source_open(job, collector->symbolizer, tracefs, collector->epoll, error);
    if (collector->perf && tracefs && traces_node)
        collector->node = node_tracer_open(tracefs, &job->spool, collector->epoll, error);
    if (collector->perf && (collector->node || !tracefs || !traces_node))
        return true;
    close_sources(collector);
    if (!*error->hint)
        error_hint(error, "%s; --linux proc needs no permission",
                   tracefs ? "it needs root or CAP_PERFMON, and tracefs"
                           : "it needs kernel.perf_event_paranoid at 2 or less, and a container "
                             "that allows perf_event_open");
    return false;
}

static void lift_file_limit(const struct collector *collector)
{
    rlim_t most = collector->file_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

static void write_begin(struct collector *collector)
{
    struct stat namespace = {0};
    stat("/proc/self/ns/pid", &namespace);
    bool is_initial = namespace.st_ino == INITIAL_PID_NAMESPACE;
    bool has_tracepoints = collector->report.kind == SOURCE_tracepoints;
    collector->job.awaits_kernel_tids = has_tracepoints && !is_initial;
    struct linux_event begin = {
        LINUX_begin,
        collector->report.span.first_ns,
        .source = source_kind_keys[collector->report.kind],
        .pid_namespace = has_tracepoints || is_initial ? 0 : namespace.st_ino,
        .cpu_count = (int32_t)sysconf(_SC_NPROCESSORS_ONLN),
    };
    event_spool_add(&collector->job.spool, &begin, NULL);
}

struct collector *collector_start(const struct collector_options *options, struct error *error)
{
    struct collector *collector = g_new0(struct collector, 1);
    job_init(&collector->job, options->temp_dir);
    collector->symbolizer = symbolizer_create();
    collector->epoll = epoll_create1(EPOLL_CLOEXEC);
    collector->report.span.first_ns = collector->job.spool.first_ns = job_now_ns();
    getrlimit(RLIMIT_NOFILE, &collector->file_limit);

    lift_file_limit(collector);
    enum source_kind kind = options->kind ? options->kind : SOURCE_tracepoints;
    bool is_open;
    while (!(is_open = open_source(collector, kind, options->traces_node, error)) &&
           !options->kind && kind != SOURCE_proc) {
        *error = (struct error){0};
        kind++;
    }
    setrlimit(RLIMIT_NOFILE, &collector->file_limit);
    if (!is_open) {
        error_add(error, "cannot use the Linux source %s", source_kind_keys[kind]);
        collector_destroy(collector);
        return NULL;
    }
    collector->report.kind = kind;
    write_begin(collector);
    /* Orphans must stay our descendants: /proc tells only an ancestor which call a thread is in. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return collector;
}

void collector_destroy(struct collector *collector)
{
    if (!collector)
        return;
    close_sources(collector);
    close(collector->epoll);
    job_clear(&collector->job);
    symbolizer_destroy(collector->symbolizer);
    g_free(collector);
}

/* The quotas are read first, so that they cover every wait that the records end. */
static void drain(struct collector *collector, uint64_t now_ns)
{
    cpu_limits_poll(&collector->job.limits, now_ns);
    if (collector->node)
        collector->report.lost_records += node_tracer_drain(collector->node, now_ns);
    if (collector->perf)
        collector->report.lost_records += perf_source_drain(collector->perf, now_ns);
}

static void tick(struct collector *collector, uint64_t now_ns)
{
    struct watched_job *job = &collector->job;
    /* The records give a thread's tid, which is its number in /proc only if that is our own. */
    if (collector->proc || job->level > 0)
        job_scan(job, now_ns);
    job_refresh(job, now_ns);
    if (collector->perf)
        perf_source_read_sleeps(collector->perf);
    else
        proc_source_poll(collector->proc, now_ns);
}

static void fit_tick(struct watched_job *job, uint64_t cpu_ns, uint64_t elapsed_ns)
{
    bool is_small = g_hash_table_size(job->threads) <= SMALL_JOB_THREADS;
    if (!is_small && cpu_ns * CPU_SHARE > elapsed_ns)
        job->tick_ns = MIN(2 * job->tick_ns, TICK_MAX_NS);
    else if (is_small || 2 * cpu_ns * CPU_SHARE < elapsed_ns)
        job->tick_ns = MAX(job->tick_ns / 2, TICK_MIN_NS);
}

static int collect(void *context, struct error *error G_GNUC_UNUSED)
{
    struct collector *collector = context;
    uint64_t tick_ns = 0;
    uint64_t review_ns = job_now_ns();
    uint64_t reviewed_cpu_ns = 0;
    for (bool is_last = false; !is_last && !collector->job.spool.error.depth;) {
        is_last = uatomic_read(&collector->is_stopping);
        uint64_t now_ns = job_now_ns();
        drain(collector, now_ns);
        if (now_ns >= tick_ns || is_last) {
            tick(collector, now_ns);
            tick_ns = now_ns + collector->job.tick_ns;
        }
        if (now_ns >= review_ns + REVIEW_PERIOD_NS) {
            uint64_t cpu_ns = (uint64_t)machine_now_ns(CLOCK_THREAD_CPUTIME_ID);
            job_reap_orphans(&collector->job, collector->program);
            fit_tick(&collector->job, cpu_ns - reviewed_cpu_ns, now_ns - review_ns);
            review_ns = now_ns;
            reviewed_cpu_ns = cpu_ns;
        }
        struct epoll_event ready[64];
        int timeout_ms = (int)((tick_ns - now_ns + 999999) / 1000000);
        epoll_wait(collector->epoll, ready, G_N_ELEMENTS(ready), is_last ? 0 : timeout_ms);
    }
    collector->report.span.last_ns = job_now_ns();
    drain(collector, collector->report.span.last_ns);
    /* After a failure this spares the program the cost of the events. */
    close_sources(collector);
    return 0;
}

void collector_follow(struct collector *collector, pid_t program)
{
    collector->program = program;
    lift_file_limit(collector);
    collector->thread = worker_thread_start(collect, collector, &collector->thread_error);
}

int collector_stop(struct collector *collector, struct collector_report *report,
                   struct error *error)
{
    struct watched_job *job = &collector->job;
    uatomic_set(&collector->is_stopping, 1);
    bool has_run = collector->thread;
    if (has_run)
        worker_thread_join(g_steal_pointer(&collector->thread), NULL);
    else
        *error = collector->thread_error;
    close_sources(collector);
    g_hash_table_remove_all(job->threads);
    prctl(PR_SET_CHILD_SUBREAPER, 0);

    struct linux_event end = {LINUX_end, collector->report.span.last_ns,
                              .lost_records = collector->report.lost_records};
    event_spool_add(&job->spool, &end, NULL);
    *report = collector->report;
    report->events = job->spool.count;
    report->boottime_offset_ns = job->boottime_offset_ns;
    if (!has_run || event_spool_seal(&job->spool, error) < 0)
        return fail(error, "cannot collect what Linux did");
    return 0;
}

int collector_next(struct collector *collector, const struct linux_event **event,
                   struct error *error)
{
    struct sampled_code code;
    int status = event_spool_next(&collector->job.spool, &collector->event, &code, error);
    if (status > 0 && collector->event.type == LINUX_sample)
        symbolizer_name(collector->symbolizer, &code, &collector->event);
    *event = &collector->event;
    return status;
}
