/* The sizes, addresses and stream that RPD keeps with a call, or in schema 1 with an operation. */
#ifndef ROCM_LTTNG_RPD_RPD_LAUNCH_H
#define ROCM_LTTNG_RPD_RPD_LAUNCH_H

#include <glib.h>

#include "replay/input/rpd/rpd_columns.h"

/* The texts of the two rows are no longer valid. The last three members have their values. */
struct rpd_launch {
    bool has_kernel, has_copy;
    struct rpd_kernelapi kernel;
    struct rpd_copyapi copy;
    int64_t stream_id;
    uint64_t src_address, dst_address;
};

void rpd_launch_reset(struct rpd_launch *launch);

/* Takes a row of kernelapi, copyapi, kernelop or copyop. False if it already has one such. */
bool rpd_launch_add(struct rpd_launch *launch, enum rpd_kind kind, const union rpd_row *row);

/* Appends the columns of a kernelapi or copyapi row as "name=value, ...". */
void rpd_launch_describe(enum rpd_kind kind, const union rpd_row *row, GString *args);

void rpd_launch_fill_kernel(const struct rpd_launch *launch, bool counts_items,
                            struct event *kernel);

/* The copy must have its name and agent. Only the first copy of a launch gets its size. */
void rpd_launch_fill_copy(struct rpd_launch *launch, bool is_peer, struct event *copy);

#endif
