/*
 * The output folder. Traces are written to a hidden folder and moved into place once all are known
 * to be whole, so a failed replay leaves neither part of its traces nor a damaged earlier one.
 */
#ifndef ROCM_LTTNG_LTTNG_OUTPUT_FOLDER_H
#define ROCM_LTTNG_LTTNG_OUTPUT_FOLDER_H

#include <glib.h>

#include "replay/lttng/supervisor.h"
#include "replay/sort/slices.h"

/* Set the first three members and zero the rest. */
struct output {
    const char *path; /* Borrowed. */
    bool force;       /* It may hold other files, which stay, and traces of ours, which go. */
    bool is_shared;   /* Other replays are writing their own traces there. */

    char *staging;              /* Owned; absolute, and on the same file system. */
    GPtrArray *folders;         /* Owned: where each trace goes. */
    GHashTable *node_folders;   /* Owned: each holds a node's trace or its slices. */
    struct process *supervisor; /* Owned: it removes the staging folder, however we end. */
};

/* Forks, so call it before any thread starts. */
int output_open(struct output *output, struct error *error);

/*
 * Makes room for a trace. `node` is "" if there is only one, and `slice` NULL for a whole run.
 * Returns the trace's number, or -1.
 */
int output_reserve(struct output *output, const char *node, const struct slice *slice,
                   struct error *error);

/* Where a trace will be. Borrowed. */
const char *output_folder(const struct output *output, unsigned number);

/* Makes the staging folder that a trace is written in. Free the result with g_free(). */
char *output_staging_folder(const struct output *output, unsigned number);

/* Sets a finished trace aside, with the user's permissions, until it is published. */
int output_keep(const struct output *output, unsigned number, struct error *error);

/* Moves all the traces into place. */
int output_publish(struct output *output, struct error *error);

/* Removes whatever was not published. */
void output_close(struct output *output);

#endif
