/*
 * Unpacks archives, and the compressed files whose formats cannot be read as a stream. Each file
 * goes into a temporary one that has no name, so a member's own path is never written to, and
 * nothing stays behind however the process ends.
 */
#ifndef ROCM_LTTNG_INPUT_UNPACK_H
#define ROCM_LTTNG_INPUT_UNPACK_H

#include "replay/input/finder.h"

/*
 * Moves `file` to the list `out`, or adds what it holds there. Damage is a fault in `stats`. It
 * fails, and adds nothing, past a limit or if the temporary folder has no room. Calls may overlap.
 */
int unpack_file(struct found *file, GArray *out, const char *temp_dir, struct read_stats *stats,
                struct progress *progress, struct error *error);

/* For a file that was merely found: true if unpack_file() would unpack it. Writes nothing. */
bool unpack_is_worthwhile(const char *path);

#endif
