/*
 * The output folder. A trace is written to a hidden folder and moved into place once it is known to
 * be whole, so a failed replay leaves neither half a trace nor a damaged earlier one.
 */
#ifndef ROCM_LTTNG_SESSION_OUTPUT_H
#define ROCM_LTTNG_SESSION_OUTPUT_H

#include <stdbool.h>

#include "replay/base/error.h"

/* Starts zeroed. */
struct output {
    char *path;    /* Owned. */
    char *staging; /* Owned; absolute, and on the same file system. */
    bool force;
};

/*
 * The folder must be new or empty. With `force` it may hold other files, which stay, and a trace
 * of ours, which is replaced.
 */
int output_open(struct output *output, const char *path, bool force, struct error *error);
int output_publish(struct output *output, struct error *error);

/* Removes whatever was not published. */
void output_close(struct output *output);

#endif
