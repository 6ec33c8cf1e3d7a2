/* Which tables and columns a statement uses, found before any input is read. */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_QUERY_NEEDS_H
#define ROCM_LTTNG_ANALYSIS_QUERY_QUERY_NEEDS_H

#include "replay/analysis/query/views.h"
#include "replay/base/error.h"

struct query_needs {
    struct view_need {
        bool has_rows;
        uint64_t columns; /* A bit for each. */
    } views[VIEW_COUNT];
    bool names_busy_time; /* The statement has the word "busy", as one that uses that view does. */
};

/* Fails if the statement is wrong. */
int query_needs_find(struct query_needs *needs, const char *sql, struct error *error);

/* Makes them every table, whole. */
void query_needs_all(struct query_needs *needs);

/* The channels whose events give rows, a bit for each. */
uint32_t query_needs_channels(const struct query_needs *needs);

/* True if a column is used that --no-args would empty. */
bool query_needs_annotations(const struct query_needs *needs);

/* True if a column is used that the setting `skips_causes` would empty. */
bool query_needs_causes(const struct query_needs *needs);

#endif
