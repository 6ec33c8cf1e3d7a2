/*
 * A row while it waits in a sorter. The key brings together all the rows of one event, in the order
 * that the join needs them: the event, its annotations, its timed rows, then its counter values.
 */
#ifndef ROCM_LTTNG_ROCPD_PARKED_H
#define ROCM_LTTNG_ROCPD_PARKED_H

#include "replay/input/rocpd/schema.h"
#include "replay/sort/sorter.h"

int parked_store(struct sort_writer *writer, const struct table *table, const union row *row,
                 struct error *error);

/* The row's texts are borrowed from the record. */
const struct table *parked_load(const struct record *record, const struct schema *schema,
                                union row *row);

static inline bool parked_same_event(const struct sort_key *a, const struct sort_key *b)
{
    return a->major == b->major && a->middle == b->middle;
}

/* The lowest key of the same event. */
static inline struct sort_key parked_event_start(struct sort_key key)
{
    key.minor = 0;
    return key;
}

#endif
