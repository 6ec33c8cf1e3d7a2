/* The clocks of the LTTng traces that a run may be lined up with. */
#ifndef ROCM_LTTNG_TRACE_REFERENCE_H
#define ROCM_LTTNG_TRACE_REFERENCE_H

#include "replay/base/error.h"
#include "replay/model/reference.h"

struct references;

/*
 * Reads the traces below each path, up to a NULL. HOST=PATH says whose they are, whatever their
 * metadata says. Borrows the paths. NULL on failure.
 */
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
