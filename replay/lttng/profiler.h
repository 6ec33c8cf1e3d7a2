/* Builds the command that runs a program under a profiler, which writes into a given folder. */
#ifndef ROCM_LTTNG_LTTNG_PROFILER_H
#define ROCM_LTTNG_LTTNG_PROFILER_H

#include "replay/base/error.h"

/* Tells a program that profiles itself where to write. */
#define PROFILE_FOLDER_VARIABLE "ROCM_LTTNG_PROFILE_DIR"

struct profiler {
    char **argv, **environment; /* Owned. */
    bool is_none;               /* The program runs by itself. */
    bool is_release_unknown;    /* It was asked for rocpd, but its help did not say that it can. */
};

/*
 * `command` is "none", or is split as a shell would split it. Fails if it or the program cannot be
 * found, or if it is too old.
 */
int profiler_plan(struct profiler *profiler, const char *command, const char *const *options,
                  char *const *program, const char *folder, struct error *error);
void profiler_clear(struct profiler *profiler);

#endif
