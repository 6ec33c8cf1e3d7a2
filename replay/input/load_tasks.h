/* Spreads a load's tasks over its workers, so that a failure reads as it would on one. */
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
