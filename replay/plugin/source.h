/* A component's inputs: found, grouped by node, and each node given its reference trace. */
#ifndef ROCM_LTTNG_PLUGIN_SOURCE_H
#define ROCM_LTTNG_PLUGIN_SOURCE_H

#include "replay/clock/plan.h"
#include "replay/input/inputs.h"
#include "replay/plugin/request.h"

#define SOURCE_PORT "out"

struct source {
    struct request request;
    struct inputs *inputs;     /* Owned. */
    struct clock_plan *clocks; /* Owned: one for each node, not yet settled. */
};

/* Loads no rows. It uses Babeltrace, so call it on the graph's thread. NULL on failure. */
struct source *source_open(const bt_value *parameters, struct error *error);
void source_close(struct source *source);

struct clock_wish source_wish(const struct source *source, const struct node *node);

#endif
