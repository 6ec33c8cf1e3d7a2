/* The clocks of the LTTng traces that a run may be lined up with. */
#ifndef ROCM_LTTNG_CTF_REFERENCE_H
#define ROCM_LTTNG_CTF_REFERENCE_H

#include "replay/base/error.h"
#include "replay/model/reference_clock.h"

/* What one trace's metadata and packets say. */
struct trace_facts {
    struct reference clock;
    char uuid[37];  /* The trace's, which the chunks of a rotated session share; or empty. */
    bool is_usable; /* It has packets, on a clock that counts nanoseconds. */
    bool is_replay;
};

/* The PATH of a user's PATH or HOST=PATH, which says whose the traces are whatever they say. */
const char *reference_path(const char *given);

/* Opens one trace, whose folder is below the path in `given`. Borrows that. NULL on failure. */
struct graph *reference_read(struct trace_facts *facts, const char *given, const char *folder,
                             struct error *error);

/* Only a trace's UUID and range, without opening it. False if its indexes do not tell. */
bool reference_glance(struct trace_facts *facts, const char *folder);

/* Says that no trace below the path is usable. Returns -1. */
int reference_refuse(const char *path, struct error *error);

struct references;

/* Reads the traces below each PATH or HOST=PATH, up to a NULL. Borrows them. NULL on failure. */
struct references *references_read(const char *const *paths, struct error *error);
void references_free(struct references *references);

/*
 * Takes the clock of a trace from the host if there is any, and of those the kernel's. The time
 * range covers all that share that clock, earlier replays apart. True if it is from the host, which
 * may also go by its node's name.
 */
bool references_choose(const struct references *references, const char *hostname,
                       const char *node_name, struct reference *reference);

#endif
