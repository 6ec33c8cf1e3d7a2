/* What limits a thread's use of CPUs: the set that it is bound to, and its cgroup's quota. */
#ifndef ROCM_LTTNG_SCHED_COLLECT_CPU_LIMITS_H
#define ROCM_LTTNG_SCHED_COLLECT_CPU_LIMITS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "replay/model/window.h"

struct cpu_binding {
    char *cpus, *numa_nodes; /* Lists such as "0-3,8". */
    int32_t cpu_count;
};

struct cpu_quota;

/* It owns the bindings and quotas that it returns, and has one of each for all that share it. */
struct cpu_limits {
    GHashTable *bindings, *quotas;
};

void cpu_limits_init(struct cpu_limits *limits);
void cpu_limits_clear(struct cpu_limits *limits);

/* Returns NULL if the thread is gone. */
const struct cpu_binding *cpu_limits_binding(struct cpu_limits *limits, int32_t tid);

/* Takes a process's number in /proc. Returns NULL if that is gone. */
const struct cpu_quota *cpu_limits_quota(struct cpu_limits *limits, int32_t id);

/* Reads each quota's counter of throttled time. */
void cpu_limits_poll(struct cpu_limits *limits, uint64_t now_ns);

/*
 * Narrows a wait for a CPU, which ended before the latest poll, to the part in which the cgroup was
 * throttled. Returns false if there is no such part.
 */
bool cpu_quota_explains(const struct cpu_quota *quota, struct window *wait);

#endif
