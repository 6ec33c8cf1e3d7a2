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

/* Fails if a value is malformed or, unless `nodes` is NULL, is for a host that is not among them.
 */
int clock_options_check(const struct clock_options *options, const GPtrArray *nodes,
                        struct error *error);

/* After the check: false if the node has no value. Its own value outranks one for all nodes. */
bool clock_option_get(const struct clock_options *options, enum clock_option option,
                      const struct node *node, int64_t *value_ns);

/* The former interface, until its last callers have moved. */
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
