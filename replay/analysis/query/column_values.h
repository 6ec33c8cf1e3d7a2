/* The value that an event has in a column of a view. */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_COLUMN_VALUES_H
#define ROCM_LTTNG_ANALYSIS_QUERY_COLUMN_VALUES_H

#include <sqlite3.h>

#include "replay/analysis/info_index.h"
#include "replay/analysis/query/views.h"
#include "replay/input/nodes.h"

/* What a row needs besides its own event. */
struct row_context {
    const struct node *node;
    unsigned node_number;
    struct info_index *infos;
};

/* A long name is cut in the kernel's event, but whole in its symbol. */
const char *kernel_name_of(const struct event *event, const struct info_index *infos);

/* Copies the event's texts. Returns SQLite's code. */
int column_bind(sqlite3_stmt *statement, int parameter, const struct view_column *column,
                const struct event *event, const struct row_context *context);

#endif
