/* A first look at a file, from which its format is recognised. */
#ifndef ROCM_LTTNG_INPUT_PROBE_H
#define ROCM_LTTNG_INPUT_PROBE_H

#include <stdbool.h>
#include <sys/stat.h>

#include "replay/input/finder.h"
#include "replay/model/origin.h"
#include "replay/sqlite/database.h"

#define SQLITE_MAGIC "SQLite format 3"

enum {
    PROBE_HEAD_SIZE = 4096,
    /* How far into a file that was merely found in a folder its format must show. */
    PROBE_SEARCH_SIZE = 1 << 20,
};

/* Starts zeroed, but for the first three members, which are borrowed and may be NULL. */
struct probe {
    const struct found *file;
    const struct origin *known_origin; /* When a file is opened again: what it gave before. */
    struct progress *progress;

    const char *path; /* Borrowed, and lasts as long as any file that is opened from this. */
    bool is_named;    /* Not merely found in a folder, so it is worth a thorough look. */
    struct stat status;
    bool is_compressed;
    bool is_damaged;                /* It is compressed, and not even its start can be unpacked. */
    char head[PROBE_HEAD_SIZE + 1]; /* Its first bytes, decompressed, and then NULs. */
    size_t head_size;
    sqlite3 *db;       /* Owned; NULL unless it is a SQLite database. */
    GPtrArray *tables; /* Owned; for a database, the sorted names of its physical tables. */
    GHashTable *roots; /* Owned; from a table's name in lower case to its root page. */
    bool lacks_tables; /* The list of tables is damaged, so there may have been more. */
};

/* Clear the probe whether or not this fails. */
int probe_file(struct probe *probe, const char *path, bool is_named, struct error *error);
/* The same for a file that has been found. */
int probe_found(struct probe *probe, const struct found *file, struct error *error);
void probe_clear(struct probe *probe);

/* By its head alone. */
bool probe_is_text(const struct probe *probe);
bool probe_is_json(const struct probe *probe);

bool probe_has_table(const struct probe *probe, const char *name);

/* 0 if there is no such table. */
uint32_t probe_root_page(const struct probe *probe, const char *name);

#endif
