/*
 * The kernel's tasks and CPUs as a trace has shown them so far. Whenever the state of a task of
 * interest changes, the table writes out the interval that has just ended.
 */
#ifndef ROCM_LTTNG_SCHED_TASK_TABLE_H
#define ROCM_LTTNG_SCHED_TASK_TABLE_H

#include "replay/sched/kernel_event.h"
#include "replay/sched/tid_match.h"

enum {
    /* Stands for whichever task a CPU runs before its first switch, or after lost events. */
    TID_UNIDENTIFIED = -1,
    TASK_NAME_SIZE = 16,
};

struct sched_task {
    int32_t tid, pid;          /* By the kernel's numbering. `pid` may be 0. */
    int32_t vtid, vpid, level; /* In a PID namespace, and its depth or -1. */
    char name[TASK_NAME_SIZE];
    struct tid_candidate *candidate; /* NULL for most tasks, whose states are not written out. */
    uint32_t track;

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
    uint64_t covered_from_ns; /* The trace has all of the CPU's events from this time on. */
    int32_t waking_tid;       /* The task whose wake-up its latest event began; or 0. */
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
    GPtrArray *waiting;     /* The runnable tasks that have a candidate. */
    struct sched_task idle; /* One for all CPUs. */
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
