/* How to run a program under a profiler so that its databases land in a folder. */
#ifndef ROCM_LTTNG_LTTNG_PROFILER_H
#define ROCM_LTTNG_LTTNG_PROFILER_H

#include "replay/base/error.h"

/* Both owned. */
struct profiler {
    char **argv;
    char **environment;
};

/* `command` is split as a shell would split it. Fails if it or the program cannot be found. */
int profiler_plan(struct profiler *profiler, const char *command, const char *const *options,
                  char *const *program, const char *folder, struct error *error);
void profiler_clear(struct profiler *profiler);

#endif
