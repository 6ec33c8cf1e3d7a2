/* A scheduling event of the kernel, in a form that does not depend on who traced it. */
#ifndef ROCM_LTTNG_SCHED_KERNEL_EVENT_H
#define ROCM_LTTNG_SCHED_KERNEL_EVENT_H

#include <stdbool.h>
#include <stdint.h>

enum {
    KERNEL_CPUS_MAX = 1 << 14
};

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
    KERNEL_gap, /* The CPU's events are incomplete until `until_ns`. */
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
    uint64_t time_ns;
    uint32_t cpu;
    struct kernel_task context; /* The CPU's current task, if the channel has such contexts. */
    struct kernel_task task, other;
    int32_t target_cpu; /* Of a wake-up or a migration. */
    int32_t level;      /* The depth of the namespace that the task's vtid is from; or -1. */
    bool is_asleep;
    bool is_loss;     /* The gap is there because the tracer lost events. */
    bool has_timers;  /* The trace shows timer interrupts. */
    const char *name; /* Of a system call or an interrupt. */
    uint64_t until_ns;
};

#endif
