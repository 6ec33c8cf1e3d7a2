/* A scheduling event of the kernel, in a form that does not depend on who traced it. */
#ifndef ROCM_LTTNG_SCHED_KERNEL_EVENT_H
#define ROCM_LTTNG_SCHED_KERNEL_EVENT_H

#include "tp/rocm_linux_event.h"

enum {
    KERNEL_CPUS_MAX = 1 << 14,
    INTERRUPT_DEPTH_MAX = 4,
    INTERRUPT_NAME_SIZE = 64,
    /* Bits of sched_switch's prev_state. Those above them only say that the task was preempted. */
    SWITCH_ASLEEP = 0xff,
    SWITCH_EXITED = 0x30,
};

#define INTERRUPT_TIMER "a timer"

enum kernel_event_type {
    KERNEL_other,
    KERNEL_switch,    /* The CPU goes from `task`, which may be asleep, to `other`. */
    KERNEL_waking,    /* The task or interrupt on this CPU begins to wake `task`. */
    KERNEL_wakeup,    /* `task` has become runnable. Any CPU may report this. */
    KERNEL_migration, /* `task` moves to another CPU. */
    KERNEL_fork,      /* `other` has created `task`. */
    KERNEL_free,      /* `task` no longer exists. */
    KERNEL_task,      /* The state dump lists `task`, which may be asleep. */
    KERNEL_namespace, /* The state dump gives the ids of `task` in one namespace. */
    KERNEL_syscall_entry,
    KERNEL_syscall_exit,
    KERNEL_interrupt_entry,
    KERNEL_interrupt_exit,
    KERNEL_collected, /* One of our collector's events, which `collected` holds. */
    KERNEL_gap,       /* The CPU's events are incomplete until `until_ns`. */
};

/* An id that the event does not give is 0, as is the tid of an idle CPU. A name may be NULL. */
struct kernel_task {
    int32_t tid, pid;
    int32_t vtid, vpid; /* In a PID namespace. */
    const char *name;
};

/* Texts are borrowed until the next event, except a system call's name, which lasts. */
struct kernel_event {
    enum kernel_event_type type;
    uint32_t cpu;
    uint64_t time_ns;
    struct kernel_task context; /* The CPU's current task, if the channel has such contexts. */
    struct kernel_task task, other;
    int32_t target_cpu; /* Of a wake-up or a migration. */
    int32_t level;      /* The depth of the namespace that the task's vtid is from; or -1. */
    unsigned part;      /* Counts the traces that are read together, from 1. */
    bool is_asleep;
    bool is_loss;     /* The gap is there because the tracer lost events. */
    bool has_timers;  /* The trace shows timer interrupts. */
    const char *name; /* Of a system call or an interrupt. */
    uint64_t until_ns;
    const struct linux_event *collected;
};

static inline const char *softirq_name(int64_t vector)
{
    static const char *const names[] = {
        "softirq HI",       "softirq TIMER",   "softirq NET_TX", "softirq NET_RX",  "softirq BLOCK",
        "softirq IRQ_POLL", "softirq TASKLET", "softirq SCHED",  "softirq HRTIMER", "softirq RCU",
    };
    return (uint64_t)vector < sizeof names / sizeof *names ? names[vector] : "a softirq";
}

#endif
