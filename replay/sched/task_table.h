/*
 * The kernel's tasks and CPUs as a trace has shown them so far. Whenever the state of a task of
 * interest changes, the table writes out the interval that has just ended.
 */
#ifndef ROCM_LTTNG_SCHED_TASK_TABLE_H
#define ROCM_LTTNG_SCHED_TASK_TABLE_H

#include "replay/sched/kernel_event.h"
#include "replay/sched/tid_match.h"
#include "replay/sched/waker_totals.h"

enum {
    /* Stands for whichever task a CPU runs before its first switch, or after lost events. */
    TID_UNIDENTIFIED = -1,
    TASK_NAME_SIZE = 16,
    /* An id of a task's innermost namespace has this level, however deep that namespace is. */
    LEVEL_INNERMOST = INT32_MAX,
};

/* What more is known of a task that belongs to the profiled job. Its texts are owned, or NULL. */
struct job_task {
    unsigned part;         /* Which rank's trace it is from; 0 in a kernel trace. */
    bool is_self_reported; /* Its states come from its own records, and not from the node's. */
    uint64_t sample_period_ns;
    struct cpu_set *cpu_set;
    bool is_throttled;

    /* These describe its present sleep. */
    char *file, *peer;
    int32_t peer_pid, peer_tid;
    bool is_major_fault;
    struct waker_totals totals;
    const struct thread_state *waker_state;

    /* The latest sample stands for the next `function_ns` of its time on a CPU. */
    char *function, *library;
    uint64_t function_ns;
};

struct sched_task {
    int32_t tid, pid;          /* By the kernel's numbering. `pid` may be 0. */
    int32_t vtid, vpid, level; /* In a PID namespace, and its depth or -1. */
    char name[TASK_NAME_SIZE];
    struct tid_candidate *candidate; /* NULL for most tasks, whose states are not written out. */
    uint32_t track;
    struct job_task *job; /* Owned, or NULL. */

    /* It is running, runnable, blocked or unknown. Its CPU decides the finer states. */
    enum sched_state state;
    enum sched_reason reason;
    uint64_t since_ns; /* The state has been written out up to this time. */
    uint32_t cpu;
    const char *syscall; /* Or NULL. */
    bool is_in_user_mode;
    bool is_woken; /* Since it last got a CPU. The next two then say by whom, if that is known. */
    char waker[INTERRUPT_NAME_SIZE];
    int32_t waker_pid;
};

struct sched_cpu {
    struct sched_task *task; /* Never NULL. */
    struct sched_task unidentified;
    uint64_t covered_from_ns;    /* The trace has all of the CPU's events from this time on. */
    int32_t waking_tid;          /* The task whose wake-up its latest event began; or 0. */
    struct sched_task *job_task; /* The self-reported task that it runs, or NULL. */
    uint64_t job_task_left_ns;
    unsigned depth;
    char interrupts[INTERRUPT_DEPTH_MAX][INTERRUPT_NAME_SIZE]; /* The outermost comes first. */
};

/* Receives an interval of one track. The state is borrowed for the call. */
typedef void interval_writer(void *context, uint32_t track, uint64_t begin_ns, uint64_t end_ns,
                             const struct thread_state *state);

/* All times are on the profiler's clock. */
struct task_table {
    struct tid_match *match;
    interval_writer *write;
    void *context;
    struct window needed;

    uint64_t now_ns;        /* The time of the latest event, or 0 before the first. */
    uint64_t gap_until_ns;  /* Some CPU's events are incomplete until this time, */
    uint64_t loss_until_ns; /* and until this one the reason is that they were lost. */
    GHashTable *by_tid;
    GPtrArray *cpus;
    GPtrArray *waiting;  /* The runnable tasks that have a candidate or are the job's. */
    GPtrArray *sleepers; /* The job's blocked tasks that have a candidate. */
    struct state_set *waker_states;
    bool infers_job; /* The trace does not say which tasks are the job's. */
    int32_t node_cpu_count;
    uint64_t job_loss_until_ns; /* Until this time, a task of the job may run unseen. */
    uint64_t begin_ns;          /* A CPU that has not been seen yet is covered from this time on. */
    struct sched_task idle;     /* One for all CPUs. */
};

void task_table_init(struct task_table *table, struct tid_match *match, interval_writer *write,
                     void *context);

/* Writes out each task's last interval, and frees the table. */
void task_table_finish(struct task_table *table);

/* These two add a CPU or a task that is new. */
struct sched_cpu *task_table_cpu(struct task_table *table, uint32_t number);
struct sched_task *task_table_find(struct task_table *table, int32_t tid);

void task_table_remove(struct task_table *table, int32_t tid);

/* Takes the ids that the task has in a namespace, unless it is known to be in a deeper one. */
void task_set_ids(struct task_table *table, struct sched_task *task, int32_t vtid, int32_t vpid,
                  int32_t level);

/* A NULL name changes nothing. */
void task_set_name(struct sched_task *task, const char *name);

/* Marks the task as one of the job's, unless it is that already. */
void task_join_job(struct sched_task *task, unsigned part);

void task_set_cpu_set(struct sched_task *task, struct cpu_set *set);

/* Notes what `waker` mostly did during the task's present sleep, if both are the job's. */
void task_set_waker(struct task_table *table, struct sched_task *task,
                    const struct sched_task *waker);

/* Writes out the states of the tasks that wait for the CPU, before it changes hands. */
void cpu_flush_waiting(struct task_table *table, uint32_t number);

/* Writes out the task's state up to now. Call it before changing any detail of that state. */
void task_flush(struct task_table *table, struct sched_task *task);

/* Writes out the old state, and begins the new one. */
void task_enter(struct task_table *table, struct sched_task *task, enum sched_state state);

/* Makes the task's state unknown, from the time when it was last written out. */
void task_invalidate(struct task_table *table, struct sched_task *task, enum sched_reason reason);

/* Makes the CPU run an unidentified task from `time_ns` on. */
void cpu_reset(struct task_table *table, uint32_t number, uint64_t time_ns);

/* The CPU turns out to be running this task. */
void cpu_identify(struct task_table *table, uint32_t number, struct sched_task *task);

/* The innermost interrupt that the CPU is handling, or NULL. */
static inline const char *cpu_interrupt(const struct sched_cpu *cpu)
{
    return cpu->depth ? cpu->interrupts[MIN(cpu->depth, INTERRUPT_DEPTH_MAX) - 1] : NULL;
}

#endif
