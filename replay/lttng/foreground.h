/*
 * Runs the user's program in the foreground, with our terminal and standard streams, and sees to it
 * that the program gets each signal exactly once. That matters because rocprofv3 writes its output
 * in a one-shot handler, and a second signal kills it meanwhile.
 */
#ifndef ROCM_LTTNG_LTTNG_FOREGROUND_H
#define ROCM_LTTNG_LTTNG_FOREGROUND_H

#include <signal.h>

#include "replay/lttng/supervisor.h"

/*
 * A signal does not say whether it was sent to us alone. So two idle processes, the probes, stand
 * in for the program: one in our process group, and one in a group of its own.
 */
struct signal_probe {
    struct process *process;
    int socket;
};

/* Starts zeroed. */
struct foreground {
    struct signal_probe in_group, outside;
    sigset_t signals, mask_before;
    pid_t pid;
};

/* Forks the probes. From now on no signal that the program could handle ends us. */
int foreground_prepare(struct foreground *foreground, struct error *error);

int foreground_spawn(struct foreground *foreground, char *const *argv, char *const *environment,
                     struct error *error);

/* Forwards the signals that did not reach the program, and returns its status as waitpid() does. */
int foreground_wait(struct foreground *foreground);

/* Undoes foreground_prepare(), even one that failed. */
void foreground_finish(struct foreground *foreground);

/* Ends this process as the program ended: with the same exit status, or by the same signal. */
_Noreturn void foreground_exit_like(int status);

#endif
