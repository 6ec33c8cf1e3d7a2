/* Finds the runs in a database, and each run's physical tables. Views are never used. */
#ifndef ROCM_LTTNG_ROCPD_SCHEMA_H
#define ROCM_LTTNG_ROCPD_SCHEMA_H

#include <stdbool.h>

#include "replay/input/database.h"
#include "replay/input/rocpd/columns.h"

struct table {
    char *name;         /* Owned. */
    char *base;         /* Owned: the name without "rocpd_" and the suffix, as clean text. */
    GPtrArray *columns; /* Owned: their names. */
    enum table_kind kind;
    uint32_t run;
    bool has_rowid;
    bool is_keyed_by_id;
    int64_t first_row, last_row; /* Rowids, or 1 and the number of rows. Empty if last < first. */
    uint64_t id_shift;           /* Keeps an "other" table's ids apart from the regions'. */
};

struct run_schema {
    char *suffix; /* Owned. */
    const struct table
        *tables[TABLE_KIND_COUNT]; /* Borrowed. NULL where missing, and for "other". */
};

struct schema {
    GPtrArray *runs;   /* Owned: of `struct run_schema`, by suffix. */
    GPtrArray *tables; /* Owned: of `struct table`, by name. */
};

/* Fails, saying what the database is, unless it is rocpd. Clear the schema either way. */
int schema_read(struct schema *schema, sqlite3 *db, GPtrArray *names, struct error *error);
void schema_clear(struct schema *schema);

bool table_has_column(const struct table *table, const char *column);

#endif
