/* Runs a program under a profiler while LTTng records the system, and replays what it wrote. */
#ifndef ROCM_LTTNG_LTTNG_RECORD_H
#define ROCM_LTTNG_LTTNG_RECORD_H

#include "replay/analysis/driver.h"

struct record_options {
    const char *output;
    char *const *program;
    const char *profiler;
    const char *const *profiler_arguments;
    bool has_kernel;
    const char *const *userspace_patterns;
    /* Sets up a zeroed driver with the user's filters, and opens it on one database. */
    int (*open_driver)(struct driver *driver, const char **paths, const void *context,
                       struct error *error);
    const void *context;
};

/*
 * Reports on standard error, since standard output is the program's. `program_status` is as
 * waitpid() gives it, or 0 if the program never ran. No other thread may be running.
 */
int record_run(const struct record_options *options, int *program_status, struct error *error);

#endif
