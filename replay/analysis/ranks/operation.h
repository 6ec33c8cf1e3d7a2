/* The kinds of collective, and how the name of a call, an operator or a kernel shows them. */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_OPERATION_H
#define ROCM_LTTNG_ANALYSIS_RANKS_OPERATION_H

#include <stdbool.h>

/* In the kinds before OPERATION_send, no member can finish before every member has started. */
enum operation {
    OPERATION_unknown,
    OPERATION_all_reduce,
    OPERATION_all_gather,
    OPERATION_reduce_scatter,
    OPERATION_all_to_all,
    OPERATION_barrier,
    OPERATION_send,
    OPERATION_receive,
    OPERATION_rooted, /* A broadcast, or a reduction, gather or scatter with one root. */
};

/* Ignores case and punctuation, so "ncclAllReduce" and "nccl:all_reduce" are the same. */
enum operation operation_named(const char *name);

/* Only the older kernels of RCCL and the custom all-reduces say in their names what they do. */
enum operation operation_of_kernel(const char *name);

/* Such as "all_reduce", for JSON and for people. NULL if it is unknown. */
const char *operation_key(enum operation operation);

/* What turns bytes per second into bus bandwidth, which is comparable between sizes of group. */
double operation_bus_factor(enum operation operation, unsigned group_size);

static inline bool operation_is_barrier(enum operation operation)
{
    return operation < OPERATION_send;
}

#endif
