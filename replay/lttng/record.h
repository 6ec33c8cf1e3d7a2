/* Runs a program under a profiler while the system is recorded, and then replays the profiles. */
#ifndef ROCM_LTTNG_LTTNG_RECORD_H
#define ROCM_LTTNG_LTTNG_RECORD_H

#include "replay/analysis/driver.h"
#include "replay/sched/source_kind.h"

struct record_options {
    const char *output;
    char *const *program;
    const char *profiler; /* A command, or "none". */
    const char *const *profiler_arguments;
    bool has_kernel;
    const char *const *userspace_patterns;
    bool collects_linux;
    enum source_kind linux_source; /* SOURCE_none takes the best one, and tolerates its failure. */
    const char *temp_dir;
    bool skips_replay;
    /* Sets up a zeroed driver with the user's filters, and opens it on the paths. */
    int (*open_driver)(struct driver *driver, const char **paths, const void *context,
                       struct error *error);
    const void *context;
};

struct record_outcome {
    int program_status; /* As waitpid() gives it, or 0 if the program never ran. */
    bool is_incomplete; /* Part of the tracing that the user asked for is missing. */
};

/*
 * Reports on standard error, since standard output is the program's. It forks, so no other thread
 * may be running.
 */
int record_run(const struct record_options *options, struct record_outcome *outcome,
               struct error *error);

#endif
