/* Runs the user's program in the foreground, with our terminal, standard streams and signals. */
#ifndef ROCM_LTTNG_LTTNG_FOREGROUND_H
#define ROCM_LTTNG_LTTNG_FOREGROUND_H

#include "replay/base/error.h"

/*
 * Waits for the program, and gives its status as waitpid() does. Meanwhile no signal that it could
 * handle ends us: those from the terminal reach it anyway, and those sent to us are forwarded.
 */
int foreground_run(char *const *argv, char *const *environment, int *status, struct error *error);

/* Ends this process as the program ended: with the same exit status, or by the same signal. */
_Noreturn void foreground_exit_like(int status);

#endif
