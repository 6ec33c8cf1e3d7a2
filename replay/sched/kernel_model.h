/* A model of Linux's scheduler, which turns the kernel's events into the states of tasks. */
#ifndef ROCM_LTTNG_SCHED_KERNEL_MODEL_H
#define ROCM_LTTNG_SCHED_KERNEL_MODEL_H

#include "replay/sched/kernel_event.h"
#include "replay/sched/task_table.h"

/* Applies an event, whose times are on the profiler's clock. Events come in time order. */
void kernel_model_apply(struct task_table *table, const struct kernel_event *event);

#endif
