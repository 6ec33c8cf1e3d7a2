/* Turns the rows of each rocpd event into our events, and accounts for every row. */
#ifndef ROCM_LTTNG_ROCPD_ROCPD_EVENTS_H
#define ROCM_LTTNG_ROCPD_ROCPD_EVENTS_H

#include "replay/input/rocpd/filter_pushdown.h"

/* The context of the handler below. All is borrowed. */
struct rocpd_load {
    const struct load *load;
    const struct catalog *catalog;
    const struct pushdown *pushdown; /* May be NULL. */
    bool skips_event_rows;
};

/* Groups rows by event: its own row, its annotations, its timed rows, then its counter values. */
join_key_function rocpd_join_key;
uint32_t rocpd_key_values(enum rocpd_kind kind);
extern const struct join_handler rocpd_join_handler;

#endif
