/* Turns the paths that a user gives into files: folders are searched, and packages opened. */
#ifndef ROCM_LTTNG_INPUT_FINDER_H
#define ROCM_LTTNG_INPUT_FINDER_H

#include <stdbool.h>

#include "replay/base/progress.h"
#include "replay/model/read_stats.h"

enum {
    FOUND_FILES_MAX = 1000000
};

struct found {
    char *path;    /* Owned. */
    bool is_named; /* The user or an index named it, or it has a database's extension. */
};

/*
 * Of `struct found`: in the order given, and sorted within a folder. A folder or an index that
 * cannot be read is a fault in `stats`. The caller unrefs it. NULL on failure.
 */
GArray *finder_search(const char *const *paths, struct read_stats *stats, struct progress *progress,
                      struct error *error);

#endif
