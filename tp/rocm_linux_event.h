/*
 * The events of the rocm_linux provider, which say what Linux did with a recorded program. The
 * tracepoints, the collector's temporary file and the trace's reader all expand these lists.
 * docs/linux.md describes each field. A text that is not known is empty, and such an id is 0.
 */
#ifndef ROCM_LTTNG_TP_ROCM_LINUX_EVENT_H
#define ROCM_LTTNG_TP_ROCM_LINUX_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#define LINUX_TRACE_NAME "rocm-lttng-linux"
#define LINUX_CHANNEL "linux"

/* clang-format off */

/* The events from sched_switch on are about all tasks, and come from one rank of each node. */
#define LINUX_EVENTS(X) \
    X(begin) X(end) X(lost) X(thread) X(affinity) X(state) X(sleep) X(throttle) X(sample) \
    X(sched_switch) X(sched_waking) X(sched_wakeup) X(sched_migrate_task) X(irq_entry) X(irq_exit)

#define LINUX_FIELDS_begin(F) F(text, source) F(u64, pid_namespace) F(s32, cpu_count)
#define LINUX_FIELDS_end(F) F(u64, lost_records)
#define LINUX_FIELDS_lost(F) F(s32, cpu) F(s32, is_node_wide) F(u64, duration_ns)
#define LINUX_FIELDS_thread(F) F(s32, tid) F(s32, pid) F(s32, vtid) F(s32, vpid) F(text, name)
#define LINUX_FIELDS_affinity(F) F(s32, tid) F(text, cpus) F(s32, cpu_count) F(text, numa_nodes)
#define LINUX_FIELDS_state(F) F(s32, tid) F(text, state) F(s32, cpu) F(u64, period_ns)
#define LINUX_FIELDS_sleep(F) \
    F(s32, tid) F(text, syscall) F(text, file) F(text, peer) F(s32, peer_pid) F(s32, peer_tid) \
    F(s32, is_major_fault)
#define LINUX_FIELDS_throttle(F) F(s32, tid) F(s32, is_throttled)
#define LINUX_FIELDS_sample(F) \
    F(s32, tid) F(s32, cpu) F(text, function) F(text, library) F(text, jit_function) \
    F(u64, period_ns)
#define LINUX_FIELDS_sched_switch(F) \
    F(s32, cpu) F(s32, tid) F(s32, pid) F(text, name) F(text, state) F(s32, next_tid) \
    F(text, next_name)
#define LINUX_FIELDS_sched_waking(F) F(s32, cpu) F(s32, tid) F(s32, target_cpu) F(s32, waker_pid)
#define LINUX_FIELDS_sched_wakeup(F) F(s32, cpu) F(s32, tid) F(s32, target_cpu)
#define LINUX_FIELDS_sched_migrate_task(F) F(s32, cpu) F(s32, tid) F(s32, target_cpu)
#define LINUX_FIELDS_irq_entry(F) F(s32, cpu) F(text, name)
#define LINUX_FIELDS_irq_exit(F) F(s32, cpu)

/* clang-format on */

#define LINUX_EVENT_ENUMERATOR(name) LINUX_##name,
enum linux_event_type {
    LINUX_EVENTS(LINUX_EVENT_ENUMERATOR) LINUX_EVENT_COUNT
};

/*
 * An event has only the members that its list names. When it is fired, none of its texts is NULL.
 */
struct linux_event {
    enum linux_event_type type;
    uint64_t time;
    int32_t tid, pid, vtid, vpid, next_tid, waker_pid, peer_pid, peer_tid;
    int32_t cpu, target_cpu, cpu_count;
    int32_t is_node_wide, is_major_fault, is_throttled;
    uint64_t pid_namespace, lost_records, duration_ns, period_ns;
    const char *source, *name, *next_name, *state, *cpus, *numa_nodes;
    const char *syscall, *file, *peer, *function, *library, *jit_function;
};

/*
 * The entry point of the provider's module. It returns false if no session has enabled the event.
 */
typedef bool linux_fire_function(const struct linux_event *event);

#define LINUX_FIRE_SYMBOL "rocm_lttng_fire_linux"
__attribute__((visibility("default"))) linux_fire_function rocm_lttng_fire_linux;

#endif
