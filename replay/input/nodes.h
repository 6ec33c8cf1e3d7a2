/* Which runs share a machine. */
#ifndef ROCM_LTTNG_INPUT_NODES_H
#define ROCM_LTTNG_INPUT_NODES_H

#include "replay/input/run.h"

/* The runs of one node share a clock. Those of two nodes never do. */
struct node {
    char *name;           /* Owned: fit for a folder, and no other node's. */
    struct origin origin; /* Of all its runs together. */
    GPtrArray *runs;      /* Of borrowed `struct run`; never empty. */
};

/* Of `struct node`, by name. A run that names no host is a node of its own. The caller unrefs it.
 */
GPtrArray *nodes_group(const GPtrArray *runs);

#endif
