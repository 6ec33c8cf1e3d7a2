/* The kernel's tasks and CPUs as a trace has shown them so far, and the noting of their states. */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_TASKS_H
#define ROCM_LTTNG_ANALYSIS_IDLE_TASKS_H

#include "replay/analysis/idle/claims.h"
#include "replay/sched/kernel_trace.h"

enum {
    /* The tid of whichever task a CPU runs before its first switch, or after a loss. */
    TID_STRANGER = -1,
    INTERRUPT_DEPTH_MAX = 4,
};

/* Times here are the database's. */
struct task {
    int32_t tid, pid; /* `pid` may be 0. */
    int32_t vtid, vpid, level;
    char name[16];
    struct claimant *claimant; /* NULL for most, whose states are followed but not noted. */
    uint32_t track;            /* Or 0 until it needs one. */

    /* It is running, runnable, blocked or unknown. The CPU tells the finer states. */
    enum idle_state state;
    enum idle_reason reason;
    uint64_t since_ns;
    uint32_t cpu;
    const char *syscall; /* Or NULL. */
    bool is_in_user_mode;
    bool is_woken; /* Since it last got a CPU. Then these two say by whom, if that is known. */
    uint32_t waker;
    int32_t waker_pid;
};

struct cpu {
    struct task *task; /* Never NULL. */
    struct task stranger;
    uint64_t stranger_ns; /* Since when that has run. The CPU is blind until then. */
    int32_t waking_tid;   /* Whose wake-up its latest event began; or 0. */
    unsigned depth;
    char interrupts[INTERRUPT_DEPTH_MAX][64]; /* The outermost first. */
};

struct tasks {
    struct notes *notes;
    struct claims *claims;
    struct error *error;
    bool has_failed;

    GHashTable *by_tid;
    GPtrArray *cpus;
    GPtrArray *waiting; /* The runnable tasks that have a claimant. */
    struct task idle;   /* Of every CPU. */
    struct window needed;
};

void tasks_init(struct tasks *tasks, struct notes *notes, struct error *error);
void tasks_clear(struct tasks *tasks);

/* These two add what is new. */
struct cpu *tasks_cpu(struct tasks *tasks, uint32_t number);
struct task *tasks_find(struct tasks *tasks, int32_t tid);

/* The task has no CPU. */
void tasks_remove(struct tasks *tasks, struct task *task, uint64_t time_ns);

/* Takes the ids that the task has in a namespace, unless it is known to be in a deeper one. */
void task_identify(struct tasks *tasks, struct task *task, int32_t vtid, int32_t vpid,
                   int32_t level);

/* Notes the task's state up to now. Call it before a change to anything that the note tells. */
void task_note(struct tasks *tasks, struct task *task, uint64_t time_ns);

/* Notes the old state, and begins the new. */
void task_become(struct tasks *tasks, struct task *task, enum idle_state state, uint64_t time_ns);

/* Makes the task's state unknown, from when it was last noted. */
void task_doubt(struct tasks *tasks, struct task *task, enum idle_reason reason);

/* The CPU runs a stranger from `time_ns` on. */
void cpu_forget(struct tasks *tasks, uint32_t number, uint64_t time_ns);

/* The CPU turns out to be running this task. */
void cpu_recognise(struct tasks *tasks, uint32_t number, struct task *task, uint64_t time_ns);

#endif
