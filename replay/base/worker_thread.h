/* A function that runs on a thread of its own and can fail. */
#ifndef ROCM_LTTNG_BASE_WORKER_THREAD_H
#define ROCM_LTTNG_BASE_WORKER_THREAD_H

#include <stdbool.h>

#include "replay/base/error.h"

struct worker_thread;
typedef int thread_function(void *context, struct error *error);

/* The thread takes no asynchronous signals. NULL on failure. */
struct worker_thread *worker_thread_start(thread_function *function, void *context,
                                          struct error *error);

/* True once the function has returned. */
bool worker_thread_wait(struct worker_thread *job, unsigned timeout_ms);

/* Ends the thread at its next cancellation point. Its function must own no resource. */
void worker_thread_abort(struct worker_thread *job);

/* A thread calls this around work that does own resources, and is not ended within it. */
void worker_thread_defer_abort(bool defers);

/* Waits for the thread, frees it, and returns its function's result. `error` may be NULL. */
int worker_thread_join(struct worker_thread *job, struct error *error);

typedef int task_function(void *context, unsigned worker, unsigned task, struct error *error);

/*
 * Runs tasks 0 to `tasks` - 1 on `workers` threads, the caller's among them. Tasks with the same
 * `worker` never overlap. After a failure no further task starts.
 */
int parallel_for(unsigned workers, unsigned tasks, task_function *function, void *context,
                 struct error *error);

/* The number of CPUs that this process may run on. */
unsigned usable_cpu_count(void);

#endif
