/* Waits for long work: draws its progress on a terminal, and turns signals into a clean stop. */
#ifndef ROCM_LTTNG_BASE_PROGRESS_DISPLAY_H
#define ROCM_LTTNG_BASE_PROGRESS_DISPLAY_H

#include "replay/base/progress.h"
#include "replay/base/worker_thread.h"

/* From now on SIGINT, SIGTERM and SIGHUP cancel the progress that this returns. */
struct progress *watch_begin(void);

/*
 * Waits for a thread and joins it. Give a `check` if the thread may block for ever. It is called
 * whenever there is no progress, and the thread is aborted if it fails or a signal has come.
 */
int watch_job(struct worker_thread *job, thread_function *check, void *context,
              struct error *error);

/* Starts a job and waits for it. */
int watch_run(thread_function *function, void *context, struct error *error);

/* The signal that was caught, or 0. */
int watch_signal(void);

#endif
