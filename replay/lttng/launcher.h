/* This process's place in a parallel job that srun, mpirun, torchrun or flux has started. */
#ifndef ROCM_LTTNG_LTTNG_LAUNCHER_H
#define ROCM_LTTNG_LTTNG_LAUNCHER_H

#include <stdbool.h>

#include "replay/sort/slices.h"

struct launcher_rank {
    unsigned rank, size; /* Both are 0 without a launcher. */
    char id[20];         /* A hash that is the same in all ranks of one job. */
};

/* Reads the launcher's environment variables. */
struct launcher_rank launcher_find_rank(void);

/* The word of a command that starts a program on other hosts, such as "mpirun"; or NULL. */
const char *launcher_in_command(char *const *words);

/* For --share: RANK/COUNT, or "auto" for the launcher's. */
int share_parse(const char *text, unsigned *share, unsigned *shares, struct error *error);

/*
 * True if a share has work on one of `nodes`. Where there are more shares than nodes, they divide a
 * node's slices, and `cut` gets this one's part.
 */
bool share_takes(unsigned share, unsigned shares, unsigned node, unsigned nodes, struct cut *cut);

#endif
