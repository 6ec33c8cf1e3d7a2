/* The clocks of the LTTng traces that a run may be lined up with. */
#ifndef ROCM_LTTNG_CTF_REFERENCE_H
#define ROCM_LTTNG_CTF_REFERENCE_H

#include <glib.h>

#include "replay/base/error.h"
#include "replay/model/reference_clock.h"

/* What one trace's metadata and packets say. */
struct trace_facts {
    struct reference clock;
    char uuid[37];  /* The trace's, which the chunks of a rotated session share; or empty. */
    bool is_usable; /* It has packets, on a clock that counts nanoseconds. */
    bool is_replay, is_perf;
    char perf_host[256]; /* perf stores the host's name under a key of its own. */
};

/* Takes PATH or HOST=PATH, and returns the PATH. HOST overrides the host name in the traces. */
const char *reference_path(const char *given);

/* Opens a trace below the path in `given`, which the facts borrow. NULL on failure. */
struct graph *reference_read(struct trace_facts *facts, const char *given, const char *folder,
                             struct error *error);

/* Fills in only the UUID and the time range, from the packet indexes. False if they are missing. */
bool reference_read_indexes(struct trace_facts *facts, const char *folder);

/* Says that no trace below the path is usable. Returns -1. */
int reference_refuse(const char *path, struct error *error);

/*
 * Returns the `struct trace_facts` of the usable traces below each PATH or HOST=PATH, up to a NULL,
 * or NULL on failure. The facts borrow the paths, and the caller unrefs the array.
 */
GArray *references_read(const char *const *paths, struct error *error);

/*
 * Chooses a trace, preferring one from the given host and then a kernel trace. The time range
 * covers every trace on that clock, except earlier replays. Returns true if the chosen trace's host
 * is `hostname` or `node_name`.
 */
bool references_choose(const GArray *references, const char *hostname, const char *node_name,
                       struct reference *reference);

#endif
