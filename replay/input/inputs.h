/* All that a user has asked to read: its runs, each once, grouped by the node that they ran on. */
#ifndef ROCM_LTTNG_INPUT_INPUTS_H
#define ROCM_LTTNG_INPUT_INPUTS_H

#include "replay/input/nodes.h"

struct duplicate {
    const char *path, *original;
};

/* A file in a folder that looks like a profiler's output, but is not read. */
struct unread_file {
    const char *path, *reason;
};

struct inputs {
    GPtrArray *nodes;        /* Owned: of `struct node`, by name; never empty. */
    GPtrArray *runs;         /* Owned: of `struct run`, by number. */
    GArray *duplicates;      /* Owned: one for each run that was left out as a repeat. */
    GArray *unread;          /* Owned: of `struct unread_file`. They count among `other_files`. */
    GPtrArray *paths;        /* Owned: of every file that is read, archives and repeats included. */
    GArray *found;           /* Owned: of `struct found`. It holds the unpacked files open. */
    unsigned files;          /* That hold the runs. */
    unsigned other_files;    /* Found in folders, and no profiler's output. */
    struct read_stats stats; /* It holds only faults: the files that cannot be read. */
    GStringChunk *texts;     /* Owned. */
};

/*
 * Takes files, folders and packages, up to a NULL. Leaves no thread, and only unpacked files open.
 * Fails if nothing can be read, or with strict settings if anything cannot. NULL on failure.
 */
struct inputs *inputs_open(const char *const *paths, const struct read_settings *settings,
                           struct error *error);
void inputs_close(struct inputs *inputs);

#endif
