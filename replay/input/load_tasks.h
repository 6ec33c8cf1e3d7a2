/* Runs a load's tasks on its workers, and reports the failure that a single worker would meet. */
#ifndef ROCM_LTTNG_INPUT_LOAD_TASKS_H
#define ROCM_LTTNG_INPUT_LOAD_TASKS_H

#include "replay/base/worker_thread.h"
#include "replay/input/format.h"

/*
 * As parallel_for(), with an event_sink_check() at the start and after each task. The error is that
 * of the first task that fails, and under --strict the later ones end at their next check.
 */
int tasks_run(const struct load *load, unsigned count, task_function *function, void *context,
              struct error *error);

#endif
