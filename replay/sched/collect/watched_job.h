/*
 * The processes and threads that the collector is watching, and the events that every source
 * writes about them. All ids are those of the collector's PID namespace unless they say otherwise,
 * and all times are its CLOCK_MONOTONIC.
 */
#ifndef ROCM_LTTNG_SCHED_COLLECT_WATCHED_JOB_H
#define ROCM_LTTNG_SCHED_COLLECT_WATCHED_JOB_H

#include "replay/sched/collect/cpu_limits.h"
#include "replay/sched/collect/symbolizer.h"
#include "replay/sched/syscall_names.h"
#include "replay/sched/thread_state.h"

enum {
    /* The collector wakes this often. It takes a longer tick if the shorter one costs too much. */
    TICK_MIN_NS = 5000000,
    TICK_MAX_NS = 20000000,
};

struct watched_process {
    int32_t pid, vpid;
    int32_t proc_id; /* Its number in /proc, or 0 while that is not known. */
    unsigned threads;
    const struct cpu_quota *quota;
    struct address_space space;
};

/* What the sources that use perf_event_open keep for a thread. */
struct traced_thread {
    const struct syscall_info *syscall; /* The one that it is in, if those are traced; or NULL. */
    int descriptor;                     /* The first argument of that call, or -1. */
    struct window sleep;                /* Its latest sleep. */
    bool is_sleep_in_call;
    uint64_t sampled_ns; /* When it was last sampled or last woke; or 0. */
    uint64_t sampled_address;
    uint64_t off_cpu_ns; /* How long it has been preempted since then. */
};

/* What the source `proc` keeps for a thread. */
struct polled_thread {
    int schedstat;                    /* An open file, or -1. */
    uint64_t run_ns, wait_ns, slices; /* The kernel's counters at the latest poll. */
    uint64_t polled_ns, settled_ns;   /* The states up to `settled_ns` have been written. */
    uint64_t period_ns;
    bool is_runnable, is_outside_call;
    uint64_t major_faults;
};

struct watched_thread {
    struct watched_process *process;
    int32_t tid;
    int32_t vtid;      /* In its own namespace, or 0 until that has been read. */
    int32_t proc_id;   /* Its number in /proc, or 0 while that is not known. */
    int32_t trace_tid; /* The id that its events carry. It has none while that is 0. */
    char name[16];
    uint64_t born_ns, refresh_ns;
    const struct cpu_binding *binding;
    uint64_t binding_ns;    /* When that was read. */
    uint64_t recent_run_ns; /* Its time on a CPU, with older time counting less. */
    enum sched_state state;
    uint64_t since_ns;
    int syscall_file; /* Open, or -1. */
    struct traced_thread traced;
    struct polled_thread polled;
};

struct watched_job {
    struct event_spool spool;
    struct cpu_limits limits;
    struct syscall_table syscalls;
    GHashTable *threads, *processes; /* By tid and by pid. They own their values. */
    GHashTable *by_proc_id;          /* Of threads. */
    GArray *due;                     /* Of tids: the threads that need a look at the next tick. */
    uint64_t tick_ns, sweep_ns;
    GArray *own_children;       /* Of `struct task_status`: our children outside the job. */
    int32_t self_id;            /* This process's number in /proc. */
    unsigned level;             /* How many PID namespaces we are below the one of /proc. */
    bool awaits_kernel_tids;    /* The source sets each thread's trace_tid. */
    int64_t boottime_offset_ns; /* Of a process in another time namespace, less our own. */

    int loadavg; /* An open file, or -1. */
    long newest_task;
    uint64_t scanned_ns;   /* When /proc was last searched for threads. */
    uint64_t scan_paid_ns; /* By this time, the searches so far are within their share of a CPU. */
};

void job_init(struct watched_job *job, const char *temp_dir);
void job_clear(struct watched_job *job);

uint64_t job_now_ns(void);

/* Finds the thread, or adds it without a name. */
struct watched_thread *job_thread(struct watched_job *job, int32_t pid, int32_t tid,
                                  uint64_t time_ns);

static inline struct watched_thread *job_find_thread(const struct watched_job *job, int32_t tid)
{
    return g_hash_table_lookup(job->threads, GINT_TO_POINTER(tid));
}

/* Returns the thread's /proc/TID/syscall, which stays open, or -1. */
int job_syscall_file(struct watched_thread *thread);

/* Orders pointers to threads so that those most likely to be launching GPU work come first. */
int job_thread_compare(const void *left, const void *right);

/* Writes an event about the thread. */
void job_write(struct watched_job *job, const struct watched_thread *thread,
               struct linux_event event);

/* Writes the thread's ids and name. */
void job_write_identity(struct watched_job *job, const struct watched_thread *thread,
                        uint64_t time_ns);

/* SCHED_none says that the thread has exited. `cpu` is -1 if it is not known. */
void job_set_state(struct watched_job *job, struct watched_thread *thread, enum sched_state state,
                   int32_t cpu, uint64_t time_ns);

/* Writes that the thread was throttled, if that is why it waited for a CPU. */
void job_write_throttling(struct watched_job *job, const struct watched_thread *thread,
                          struct window wait);

/* Writes that the thread has exited, and frees it. */
void job_end_thread(struct watched_job *job, struct watched_thread *thread, uint64_t time_ns);

/* Searches /proc for new descendants and threads, as often as a small share of a CPU allows. */
void job_scan(struct watched_job *job, uint64_t now_ns);

/* Reads the names, namespaces, CPU sets and cgroups that are due to be read. */
void job_refresh(struct watched_job *job, uint64_t now_ns);

/* Collects the exit statuses of the orphans that this process has inherited. */
void job_reap_orphans(const struct watched_job *job, pid_t program);

#endif
