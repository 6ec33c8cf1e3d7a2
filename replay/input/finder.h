/* Turns the paths that a user gives into files: folders are searched, and packages opened. */
#ifndef ROCM_LTTNG_INPUT_FINDER_H
#define ROCM_LTTNG_INPUT_FINDER_H

#include <stdbool.h>

#include "replay/base/progress.h"
#include "replay/model/read_stats.h"

struct found {
    char *path;          /* Owned. As it is shown; for a member of an archive, ARCHIVE/MEMBER. */
    bool is_named;       /* The user or an index named it, or it has a database's extension. */
    bool is_skipped;     /* An unrelated member of an archive, or a second copy of a CSV file. */
    char *unpacked_path; /* Owned; NULL, or the path of `unpacked_file` under /proc. */
    int unpacked_file;   /* Owned if that path is set: a temporary file that has no name. */
    GArray *parts;       /* Owned; NULL, or all the `struct found` of a run that has several. */
};

/* Where to read the file. */
static inline const char *found_source(const struct found *file)
{
    return file->unpacked_path ? file->unpacked_path : file->path;
}

/* An empty list of `struct found`, which owns its items. */
GArray *found_list_create(void);

/* Moves a file to the end of a list, and leaves it zeroed. */
void found_move(GArray *list, struct found *file);

/*
 * Of `struct found`: in the order given, and sorted within a folder. A folder or an index that
 * cannot be read is a fault in `stats`. The caller unrefs it. NULL on failure.
 */
GArray *finder_search(const char *const *paths, struct read_stats *stats, struct progress *progress,
                      struct error *error);

#endif
