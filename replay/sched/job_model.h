/*
 * Turns the collector's events, from all ranks of a node, into the states of tasks. While one rank
 * traces the whole node, the kernel's events decide the states, and the ranks' own events only add
 * details. At other times each thread's own records decide them.
 */
#ifndef ROCM_LTTNG_SCHED_JOB_MODEL_H
#define ROCM_LTTNG_SCHED_JOB_MODEL_H

#include "replay/sched/task_table.h"

struct job_model;

struct job_model *job_model_create(struct task_table *table);

/* Call it after task_table_finish(). */
void job_model_destroy(struct job_model *model);

/* Takes the events of kernel_trace_read(). */
void job_model_apply(struct job_model *model, const struct kernel_event *event);

#endif
