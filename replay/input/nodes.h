/* Groups runs by the machine that they ran on. */
#ifndef ROCM_LTTNG_INPUT_NODES_H
#define ROCM_LTTNG_INPUT_NODES_H

#include "replay/input/run.h"

/* The runs of one node share a clock. Those of two nodes never do. */
struct node {
    char *name;           /* Owned: fit for a folder, and no other node's. */
    struct origin origin; /* Of all its runs together. */
    GPtrArray *runs;      /* Of borrowed `struct run`; never empty. */
};

/* The name of its host, or else the node's own. */
static inline const char *node_host_name(const struct node *node)
{
    return *node->origin.hostname ? node->origin.hostname : node->name;
}

/* The nodes, sorted by name; a run that names no host is one of its own. The caller unrefs it. */
GPtrArray *nodes_group(const GPtrArray *runs);

#endif
