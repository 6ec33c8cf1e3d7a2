/* The value that an event has in a column of a view. */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_VALUES_H
#define ROCM_LTTNG_ANALYSIS_QUERY_VALUES_H

#include <sqlite3.h>

#include "replay/analysis/info_index.h"
#include "replay/analysis/query/views.h"
#include "replay/input/nodes.h"

/* What the rows of one node draw on. All borrowed. */
struct value_setting {
    const struct node *node;
    unsigned node_number;
    const struct info_index *infos;
};

/* Copies the event's texts. Returns SQLite's code. */
int value_bind(sqlite3_stmt *statement, int parameter, const struct view_column *column,
               const struct event *event, const struct value_setting *setting);

#endif
