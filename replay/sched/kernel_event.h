/* What LTTng's kernel events say about scheduling, and the decoding of one from Babeltrace. */
#ifndef ROCM_LTTNG_SCHED_KERNEL_EVENT_H
#define ROCM_LTTNG_SCHED_KERNEL_EVENT_H

#include <babeltrace2/babeltrace.h>
#include <stdbool.h>
#include <stdint.h>

enum kernel_event_type {
    KERNEL_other,
    KERNEL_switch,        /* From `task`, with `is_asleep`, to `other`. */
    KERNEL_waking,        /* Of `task`, on the waker's CPU. */
    KERNEL_wakeup,        /* Of `task`, on any CPU. */
    KERNEL_migration,     /* Of `task`. */
    KERNEL_fork,          /* Of `task`, by `other`. */
    KERNEL_free,          /* Of `task`. */
    KERNEL_task,          /* `task` exists, with `is_asleep`. */
    KERNEL_namespace,     /* The ids of `task` at one `level`. */
    KERNEL_syscall_entry, /* With `name`. */
    KERNEL_syscall_exit,
    KERNEL_interrupt_entry, /* With `name`. */
    KERNEL_interrupt_exit,
    KERNEL_blind, /* The CPU's events are incomplete from now to `until_ns`; with `is_loss`. */
};

/* An id that the event does not give is 0, as is the tid of an idle CPU. A name may be NULL. */
struct kernel_task {
    int32_t tid, pid;
    int32_t vtid, vpid; /* In a PID namespace. */
    const char *name;
};

/* Texts are borrowed until the next event, but that of a system call lasts. */
struct kernel_event {
    enum kernel_event_type type;
    uint64_t time; /* The clock's raw value. */
    uint32_t cpu;
    struct kernel_task context; /* Of the CPU's present task, if the channel has such contexts. */
    struct kernel_task task, other;
    int32_t target_cpu; /* waking, wakeup, migration */
    int32_t level;      /* Of the namespace that the task's vtid is from; or -1. */
    bool is_asleep, is_loss;
    const char *name;
    uint64_t until_ns;
    char name_room[64];
};

/* How to decode the events of one class. */
struct kernel_class;

/* Free the result with g_free(). */
struct kernel_class *kernel_class_create(const bt_event_class *class);

enum kernel_event_type kernel_class_type(const struct kernel_class *class);

/* True for the entry into a timer's interrupt. */
bool kernel_class_is_timer(const struct kernel_class *class);

/* Sets all but the time and the CPU. */
void kernel_class_decode(const struct kernel_class *class, const bt_event *source,
                         struct kernel_event *event);

#endif
