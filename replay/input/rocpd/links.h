/* Values that schema 4 keeps in another table, and that the row names by a key. */
#ifndef ROCM_LTTNG_ROCPD_LINKS_H
#define ROCM_LTTNG_ROCPD_LINKS_H

#include "replay/input/rocpd/schema.h"

struct link {
    const char *column; /* Ours. */
    const char *key;
    enum table_kind kind;
    const char *value; /* The column of that table. */
};

/* NULL unless the table lacks the column, and has the key of a table that has it. */
const struct link *link_find(const struct table *table, const char *column);

/* True for a column that only schema 4 has, and whose content the events have in other fields. */
bool link_is_spent(const struct table *table, const char *column);

/* True if the row's process, thread, agent, queue and stream are those of its `track_id`. */
bool link_has_track(const struct table *table);

/* The cell of a track that gives a column its value, or -1. */
int link_track_cell(const char *column);

#endif
