/* A function that runs on a thread of its own and can fail. */
#ifndef ROCM_LTTNG_BASE_JOB_H
#define ROCM_LTTNG_BASE_JOB_H

#include <stdbool.h>

#include "replay/base/error.h"

struct job;
typedef int job_function(void *context, struct error *error);

/* The thread takes no asynchronous signals. NULL on failure. */
struct job *job_start(job_function *function, void *context, struct error *error);

/* True once the function has returned. */
bool job_wait(struct job *job, unsigned timeout_ms);

/* Ends the thread at its next cancellation point. For a function that holds nothing. */
void job_abort(struct job *job);

/* Waits, frees the job and returns its result. `error` may be NULL. */
int job_finish(struct job *job, struct error *error);

typedef int task_function(void *context, unsigned worker, unsigned task, struct error *error);

/*
 * Runs tasks 0 to `tasks` - 1 on `workers` threads, the caller's among them. Tasks with the same
 * `worker` never overlap. After a failure no further task starts.
 */
int job_spread(unsigned workers, unsigned tasks, task_function *function, void *context,
               struct error *error);

/* The number of CPUs that this process may run on. */
unsigned job_usable_cpus(void);

#endif
