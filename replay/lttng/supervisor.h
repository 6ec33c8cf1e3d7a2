/*
 * The helper processes that we fork. A worker runs one function and dies with us. A supervisor
 * outlives us, even after SIGKILL, to stop a daemon or a session and to remove temporary files.
 * Both kinds fork, so start them only while no other thread is running.
 */
#ifndef ROCM_LTTNG_LTTNG_SUPERVISOR_H
#define ROCM_LTTNG_LTTNG_SUPERVISOR_H

#include <glib.h>
#include <sys/types.h>

#include "replay/base/worker_thread.h"

struct process;

/* The function works on a copy of this process's memory. Returns NULL on failure. */
struct process *process_start(thread_function *function, void *context, struct error *error);

bool process_is_running(struct process *process);

/*
 * Asks a supervisor to stop, waits for the process, frees it and returns its result. `process` and
 * `error` may be NULL. A later process inherits the means by which an earlier supervisor watches
 * us, so finish processes in the reverse order of their starts.
 */
int process_finish(struct process *process, struct error *error);

/* Kills a worker and frees it. The argument is untyped so that it can free an array's elements. */
void process_kill(void *process);

/* What a supervisor looks after. Both functions run in the supervisor, with all signals blocked. */
struct service {
    thread_function *start; /* May be NULL. */
    /* It runs once: when start fails, a child of the supervisor ends, or we finish or die. */
    thread_function *stop;
};

/* Returns at once, with NULL on failure. */
struct process *supervisor_start(const struct service *service, void *context, struct error *error);

/* Waits until the service has started. If it has not, process_finish() gives the reason. */
bool supervisor_await(struct process *supervisor);

/* Lets the service's stop function begin, without waiting for it. */
void supervisor_release(struct process *supervisor);

/*
 * For a service's start function. Runs a daemon in a process group of its own, with its output in
 * the file `log`, and waits until it sends SIGUSR1. `prepare` may be NULL; it runs just before the
 * exec. `pid` is set at once, even if the daemon does not become ready.
 */
bool supervisor_spawn(char *const *argv, int log, void (*prepare)(void), pid_t *pid);

#endif
