/* Options that can differ between nodes: VALUE is for all of them, and HOST=VALUE for one. */
#ifndef ROCM_LTTNG_CLOCK_PER_NODE_H
#define ROCM_LTTNG_CLOCK_PER_NODE_H

#include "replay/input/nodes.h"

typedef int value_parser(const char *text, int64_t *value, struct error *error);

struct per_node {
    const char *option;
    value_parser *parse;
    const char *const *given; /* Up to a NULL. */
};

/* Fails if a value is malformed, or with `nodes` if it is for a host that is not among them. */
int per_node_check(const struct per_node *values, const GPtrArray *nodes, struct error *error);

/* After the check: false if the node has no value. Its own comes before one for all. */
bool per_node_get(const struct per_node *values, const struct node *node, int64_t *value);

/* A value_parser for --shift. */
int parse_shift(const char *text, int64_t *shift_ns, struct error *error);

#endif
