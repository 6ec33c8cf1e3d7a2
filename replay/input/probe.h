/* A first look at a file, from which its format is recognised. */
#ifndef ROCM_LTTNG_INPUT_PROBE_H
#define ROCM_LTTNG_INPUT_PROBE_H

#include <stdbool.h>
#include <sys/stat.h>

#include "replay/sqlite/database.h"

/* Starts zeroed. */
struct probe {
    const char *path; /* Borrowed, and lasts as long as any file that is opened from this. */
    bool is_named;    /* Not merely found in a folder, so it is worth a thorough look. */
    struct stat status;
    char head[32];     /* Its first bytes, and then NULs. */
    sqlite3 *db;       /* Owned; NULL unless it is a SQLite database. */
    GPtrArray *tables; /* Owned; for a database, the sorted names of its physical tables. */
    GHashTable *roots; /* Owned; from a table's name in lower case to its root page. */
    bool lacks_tables; /* The list of tables is damaged, so there may have been more. */
};

/* Clear the probe whether or not this fails. */
int probe_file(struct probe *probe, const char *path, bool is_named, struct error *error);
void probe_clear(struct probe *probe);

bool probe_has_table(const struct probe *probe, const char *name);

/* 0 if there is no such table. */
uint32_t probe_root_page(const struct probe *probe, const char *name);

#endif
