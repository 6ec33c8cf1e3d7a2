/*
 * Finds, from a few columns, the events of which the filters keep nothing, so that their rows need
 * not be read in full. It keeps whatever it is unsure of, and all that would be rejected.
 */
#ifndef ROCM_LTTNG_ROCPD_FILTER_PUSHDOWN_H
#define ROCM_LTTNG_ROCPD_FILTER_PUSHDOWN_H

#include "replay/input/rocpd/catalog.h"
#include "replay/sqlite/sort_join.h"

struct pushdown;

/* Leaves `*made` NULL if it would not help, or if the file is damaged. It borrows the rest. */
int pushdown_create(struct pushdown **made, const struct sort_join *join,
                    const struct catalog *catalog, struct error *error);
void pushdown_destroy(struct pushdown *pushdown);

/* Returns the filter for sort_join_read(). The rows that it leaves out count as filtered. */
struct join_filter pushdown_filter(struct pushdown *pushdown);

/* True if the event's own row is left out. An allocation may be kept without it. */
bool pushdown_drops(const struct pushdown *pushdown, int64_t event_id);

#endif
