/* Runs a program as if the user had: with our terminal, streams and signals. */
#ifndef ROCM_LTTNG_LTTNG_CHILD_H
#define ROCM_LTTNG_LTTNG_CHILD_H

#include "replay/base/error.h"

/*
 * Waits for it, and gives its status as waitpid() does. Meanwhile no signal that it could handle
 * ends us: those from the terminal reach it anyway, and those sent to us are passed on.
 */
int child_run(char *const *argv, char *const *environment, int *status, struct error *error);

/* Returns the exit status of such a status, or ends this process by the same signal. */
int child_imitate(int status);

#endif
