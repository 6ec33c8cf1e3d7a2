/*
 * The options that set clocks. They can differ between nodes: VALUE is for all of them, and
 * HOST=VALUE is for one.
 */
#ifndef ROCM_LTTNG_CLOCK_PER_NODE_H
#define ROCM_LTTNG_CLOCK_PER_NODE_H

#include "replay/input/nodes.h"

enum clock_option {
    CLOCK_OPTION_start_time,
    CLOCK_OPTION_shift,
    CLOCK_OPTION_offset,
    CLOCK_OPTION_COUNT,
};

/* Zeroed, it asks for nothing. */
struct clock_options {
    /* For each option, the values as the user typed them, up to a NULL; or NULL. Borrowed. */
    const char *const *given[CLOCK_OPTION_COUNT];
    bool allows_mismatch;
};

/* Fails if a value is malformed, or is for a host that is not among `nodes`, which may be NULL. */
int clock_options_check(const struct clock_options *options, const GPtrArray *nodes,
                        struct error *error);

/* After the check: false if the node has no value. Its own value outranks one for all nodes. */
bool clock_option_get(const struct clock_options *options, enum clock_option option,
                      const struct node *node, int64_t *value_ns);

#endif
