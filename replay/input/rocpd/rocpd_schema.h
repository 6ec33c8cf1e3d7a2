/* Finds the runs in a rocpd database, and each run's physical tables. Views are never used. */
#ifndef ROCM_LTTNG_ROCPD_ROCPD_SCHEMA_H
#define ROCM_LTTNG_ROCPD_ROCPD_SCHEMA_H

#include "replay/input/rocpd/rocpd_columns.h"
#include "replay/sqlite/string_cache.h"

/* The tables whose names end in one suffix. They are borrowed from the file. */
struct rocpd_run {
    char *suffix;                                    /* Owned. */
    GPtrArray *all;                                  /* Owned: of `struct db_table`, by name. */
    const struct db_table *tables[ROCPD_KIND_COUNT]; /* NULL where missing, and for "other". */
    unsigned other_tables;
    struct id_map tracks; /* Of `struct track_row`. The catalog fills it. */
};

/* Returns the runs in the order of their suffixes. On failure, the error says what the file is. */
GPtrArray *rocpd_read_schema(struct db_file *file, const struct probe *probe, struct error *error);

/* Returns an empty cache of the strings that an event's `category_id` leads to. */
struct string_cache rocpd_categories(const struct rocpd_run *run, struct db_worker *worker,
                                     struct string_pool *pool);

/* Sets `*is_family` if the category has several channels, of which it returns the main one. */
enum channel rocpd_category_channel(const struct string_cache *categories,
                                    const struct db_string *category, bool *is_family);

#endif
