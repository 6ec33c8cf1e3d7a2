/*
 * The `collective` field of a kernel: what its input says about the collective that it performs,
 * as in "operation=allreduce, group=0, group_size=8, bytes=4096, members=[0-7]".
 */
#ifndef ROCM_LTTNG_MODEL_COLLECTIVE_H
#define ROCM_LTTNG_MODEL_COLLECTIVE_H

#include <stdbool.h>
#include <stdint.h>

#include "tp/event.h"

/* A text that the input does not give is empty, and a number is EVENT_UNKNOWN. */
struct collective_args {
    char operation[64]; /* As PyTorch spells it: "allreduce", "_allgather_base", "send". */
    char group[64];     /* The process group's name, which is the same on all its members. */
    char members[512];  /* Ranks and ranges of ranks in the job, as in "0-3,8". */
    int64_t group_size;
    int64_t sequence; /* Counts the collectives of the group. */
    int64_t bytes;    /* The larger of this rank's input and output. */
    int64_t peer;     /* The rank in the job at the other end of a send or a receive. */
};

/* False if the field is empty. `args` is filled in either way. */
bool collective_args_parse(const char *text, struct collective_args *args);

void collective_args_format(char text[EVENT_NAME_MAX + 1], const struct collective_args *args);

#endif
