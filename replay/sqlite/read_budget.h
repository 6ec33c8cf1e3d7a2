/*
 * Limits the work that a database can cause with long values that many rows share, through a key, a
 * column's default or the same overflow pages. Without it, a small file could take days to read.
 */
#ifndef ROCM_LTTNG_SQLITE_READ_BUDGET_H
#define ROCM_LTTNG_SQLITE_READ_BUDGET_H

#include <urcu/uatomic.h>

#include "replay/base/error.h"
#include "replay/sqlite/vfs.h"

enum {
    /* A row of up to this size costs nothing, when it is scanned and when it is looked up. */
    READ_BUDGET_FREE_SCAN = 4 << 10,
    READ_BUDGET_FREE_LOOKUP = 64 << 10,
    READ_BUDGET_LEAST_MIB = 256,
    READ_BUDGET_TIMES_THE_FILE = 16,
};

/* One for each open file. Any thread may spend it. */
struct read_budget {
    long kib_left; /* Atomic. */
};

static inline struct read_budget read_budget_of(const struct vfs_file *vfs)
{
    uint64_t kib = (uint64_t)vfs->pages * vfs->page_size >> 10;
    return (struct read_budget){(long)kib * READ_BUDGET_TIMES_THE_FILE +
                                (READ_BUDGET_LEAST_MIB << 10)};
}

/* Fails once too much has been spent. */
static inline int read_budget_spend(struct read_budget *budget, uint64_t bytes, struct error *error)
{
    if (uatomic_sub_return(&budget->kib_left, (long)(bytes >> 10)) >= 0)
        return 0;
    return fail(error, "its rows repeat long values, beyond %d MiB and %d times the file's size",
                READ_BUDGET_LEAST_MIB, READ_BUDGET_TIMES_THE_FILE);
}

#endif
