/*
 * A Trace Compass workspace of our own: a folder with our analyses enabled, a window that shows
 * "ROCm timeline", the traces under names that say what they are, and a script that opens them.
 * Nothing in it names the folder's own path, so it can be copied to another machine.
 */
#ifndef ROCM_LTTNG_VIEWER_WORKSPACE_H
#define ROCM_LTTNG_VIEWER_WORKSPACE_H

#include <glib.h>

#include "replay/base/error.h"

#define WORKSPACE_SCRIPT "open.sh"
/* What Trace Compass calls the set of all opened traces, if there are several. */
#define WORKSPACE_EXPERIMENT "all"

struct workspace_trace {
    char *name;     /* Owned. It is the folder's name below traces/. */
    bool is_opened; /* The script opens it. */
};

/* Starts zeroed. */
struct workspace {
    const char *path; /* Borrowed. */
    GArray *traces;   /* Owned: of `struct workspace_trace`. */
    unsigned opened;  /* How many of them the script opens. */
    bool is_unfinished;
};

/* True for a folder that workspace_finish() has completed. */
bool workspace_exists(const char *path);

/* Lists the traces of such a folder. */
int workspace_read(struct workspace *workspace, const char *path, struct error *error);

/*
 * Makes the folder. With `force`, it replaces an earlier workspace of ours, unless that holds one
 * of the `inputs`, which end at a NULL.
 */
int workspace_create(struct workspace *workspace, const char *path, bool force,
                     const char *const *inputs, struct error *error);

/*
 * Adds the trace whose metadata is in `folder`. A folder inside the workspace is moved, and any
 * other is linked to. A name that is taken gets a number.
 */
int workspace_add_trace(struct workspace *workspace, const char *folder, const char *name,
                        bool is_opened, struct error *error);

/* Writes the settings and the script. */
int workspace_finish(struct workspace *workspace, struct error *error);

/* Also removes a workspace that was created and not finished. */
void workspace_clear(struct workspace *workspace);

#endif
