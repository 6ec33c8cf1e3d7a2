/* Reads the physical tables of an RPD file, whichever of the wanted columns they have. */
#ifndef ROCM_LTTNG_RPD_TABLES_H
#define ROCM_LTTNG_RPD_TABLES_H

#include "replay/input/rpd/rows.h"
#include "replay/sqlite/salvage.h"

struct rpd_table {
    enum rpd_kind kind;
    char *name;    /* Owned; NULL if the file lacks it. */
    char *columns; /* Owned: what to select for the rowid and each cell. */
    struct rowids rowids;
};

/* Rowids, both included. */
struct rpd_slice {
    const struct rpd_table *table;
    int64_t first, last;
};

/* Starts zeroed. Clear the table either way. */
int rpd_table_open(struct rpd_table *table, enum rpd_kind kind, const struct probe *probe,
                   struct error *error);
void rpd_table_clear(struct rpd_table *table);

/* NULL on failure, and empty unless it is a physical table. */
GPtrArray *rpd_columns_of(const struct probe *probe, const char *table, struct error *error);
bool rpd_has_column(GPtrArray *columns, const char *name);

/* Appends slices that depend on the file alone. Returns about how many rows they hold. */
unsigned long rpd_table_slice(const struct rpd_table *table, sqlite3 *db, GArray *slices);

/* The row is borrowed for the call. Any result but 0 ends the scan, and is the scan's. */
typedef int rpd_row_function(void *context, const struct rpd_row *row, struct error *error);

/* Damage goes to the census, and the scan goes on past it. */
int rpd_slice_scan(const struct rpd_slice *slice, sqlite3 *db, struct read_stats *stats,
                   rpd_row_function *visit, void *context, struct error *error);

/* The same for a whole table, which may be missing. */
int rpd_table_scan(const struct rpd_table *table, sqlite3 *db, struct read_stats *stats,
                   rpd_row_function *visit, void *context, struct error *error);

#endif
