/* One source component: its parameters, its inputs, and each node's reference trace. */
#ifndef ROCM_LTTNG_PLUGIN_SOURCE_H
#define ROCM_LTTNG_PLUGIN_SOURCE_H

#include <babeltrace2/babeltrace.h>

#include "replay/analysis/explain.h"

#define SOURCE_PORT "out"

struct source_component {
    GStringChunk *texts; /* Owned: all that the other members point to. */
    GPtrArray *paths, *align_with, *shifts, *systems; /* Owned: each ends with a NULL. */
    bool explains;
    struct driver driver;
    struct explanation *explanation; /* Owned; or NULL. */
    struct clock_plan *clocks;       /* Owned: one for each node, with only its reference. */
};

/*
 * It reads rows only for `within`, `steps` and `explain`. It uses Babeltrace, so call it on the
 * graph's thread. Returns NULL on failure.
 */
struct source_component *source_open(const bt_value *parameters, struct error *error);
void source_close(struct source_component *source);

#endif
