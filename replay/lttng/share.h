/* --share: which nodes and slices one of several cooperating replays takes. */
#ifndef ROCM_LTTNG_LTTNG_SHARE_H
#define ROCM_LTTNG_LTTNG_SHARE_H

#include <stdbool.h>

#include "replay/sort/slices.h"

/* RANK/COUNT, or "auto" for the rank that srun or mpirun put in the environment. */
int share_parse(const char *text, unsigned *share, unsigned *shares, struct error *error);

/*
 * True if a share has work on one of `nodes`. Where there are more shares than nodes, they divide a
 * node's slices, and `cut` gets this one's part.
 */
bool share_takes(unsigned share, unsigned shares, unsigned node, unsigned nodes, struct cut *cut);

#endif
