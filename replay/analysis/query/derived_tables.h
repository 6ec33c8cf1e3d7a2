/* Fills the tables whose rows come from analyses: gaps, steps, launches and collectives. */
#ifndef ROCM_LTTNG_ANALYSIS_QUERY_DERIVED_TABLES_H
#define ROCM_LTTNG_ANALYSIS_QUERY_DERIVED_TABLES_H

#include "replay/analysis/query/query.h"

struct derived_tables;

struct derived_tables *derived_tables_create(struct query *query, struct driver *driver);
void derived_tables_destroy(struct derived_tables *tables);

/* Appends the analyses that the wanted tables need to an array of `struct analysis`. */
void derived_tables_list_analyses(struct derived_tables *tables, GArray *analyses);

/* query.c provides these two. They say whether a table is used, and insert one whole row. */
bool query_wants(const struct query *query, const char *table);
int query_insert(struct query *query, const char *table, const struct cell *cells,
                 struct error *error);

#endif
