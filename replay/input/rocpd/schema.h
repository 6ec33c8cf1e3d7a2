/* Finds the runs in a database, and each run's physical tables. Views are never used. */
#ifndef ROCM_LTTNG_ROCPD_SCHEMA_H
#define ROCM_LTTNG_ROCPD_SCHEMA_H

#include <stdbool.h>

#include "replay/input/rocpd/columns.h"
#include "replay/sqlite/read_budget.h"
#include "replay/sqlite/salvage.h"

struct table {
    char *name;            /* Owned. */
    char *base;            /* Owned: the name without "rocpd_" and the suffix, as clean text. */
    GPtrArray *columns;    /* Owned: their names. */
    uint64_t real_columns; /* A bit for each of the first 64 that turns integers into reals. */
    bool has_generated;    /* Such columns are not listed. */
    enum table_kind kind;
    uint32_t run;
    unsigned index;                      /* In the schema. */
    const struct table *const *siblings; /* Borrowed: its run's `tables`. */
    struct read_budget *budget;          /* Borrowed: the schema's. */
    struct rowids rowids;
    uint64_t id_shift; /* Keeps an "other" table's ids apart from the regions'. */
};

struct run_schema {
    char *suffix; /* Owned. */
    const struct table
        *tables[TABLE_KIND_COUNT]; /* Borrowed. NULL where missing, and for "other". */
    unsigned other_tables;
};

struct schema {
    GPtrArray *runs;   /* Owned: of `struct run_schema`, by suffix. */
    GPtrArray *tables; /* Owned: of `struct table`, by name. */
    uint64_t size_bytes;
    struct read_budget budget;
    bool lacks_tables;
};

/* Fails, saying what the database is, unless it is rocpd. Clear the schema either way. */
int schema_read(struct schema *schema, const struct probe *probe, struct error *error);
void schema_clear(struct schema *schema);

/* Adds a fault for each loss that shows without reading the run's rows. */
void schema_note_faults(const struct schema *schema, uint32_t run, struct read_stats *stats);

/* The table that an event's `category_id` leads to, or NULL. */
const struct table *schema_categories(const struct run_schema *run);

/* Its place in `columns`, or -1. */
int table_find_column(const struct table *table, const char *column);

static inline bool table_has_column(const struct table *table, const char *column)
{
    return table_find_column(table, column) >= 0;
}

#endif
