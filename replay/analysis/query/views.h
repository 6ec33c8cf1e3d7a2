/* What a statement can select from: rocpd's views, as tables of events and as SQL over those. */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_VIEWS_H
#define ROCM_LTTNG_ANALYSIS_QUERY_VIEWS_H

#include "replay/model/event_class.h"

/* Where a column's value comes from. */
enum view_source {
    /* A field of the row's event, or of an info event that it refers to. */
    FROM_EVENT,
    FROM_RUN,
    FROM_NODE,
    FROM_PROCESS,
    FROM_AGENT,
    FROM_SRC_AGENT,
    FROM_DST_AGENT,
    FROM_QUEUE,
    FROM_STREAM,
    FROM_SYMBOL,
    FROM_COUNTER,
    /* A computed value. */
    FROM_END,
    FROM_DURATION,
    FROM_CHANNEL,
    FROM_AGENT_TYPE,
    FROM_KERNEL_NAME,
    FROM_EXTDATA,
    FROM_NODE_NUMBER,
    FROM_NODE_NAME,
    FROM_PATH,
    FROM_ANALYSIS, /* See derived_tables.h. */
};

struct view_column {
    struct field field; /* With the column's name. */
    enum view_source source;
};

struct view {
    const char *name, *about;
    /* A table has a row for each event that it takes. A column with no name ends its columns. */
    bool (*takes)(enum event_type type);
    const struct view_column *columns;
    /* Any other view is a SELECT over the tables. */
    const char *sql;
};

enum {
    VIEW_COUNT = 34
};

extern const struct view query_views[VIEW_COUNT];

#define VIEW_ALL_COLUMNS UINT64_MAX

/* The CREATE TABLE for some of a table's columns, a bit for each. Free it with g_free(). */
char *view_declaration(const struct view *view, const char *name, uint64_t columns);

#endif
