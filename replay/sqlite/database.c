#include "replay/sqlite/database.h"

#include <inttypes.h>

#include "replay/sqlite/btree.h"

enum {
    SQL_SIZE_MAX = 1 << 20,
    SCHEMA_ENTRIES_MAX = 50000,
    SCHEMA_SIZE_MAX = 64 << 20,
    STEPS_PER_ENTRY = 32,
};

/* Limits the schema, which SQLite parses whole before anything else. Returns its entry count. */
static int64_t check_schema(struct vfs_file *vfs, struct error *error)
{
    if (vfs->pages == 0)
        return fail(error, vfs->wal && vfs->wal->pages == 0
                               ? "its writer has not finished its first transaction"
                               : "the database is corrupt or cut short (it has no whole page)");
    struct btree *tree = btree_open(vfs, 1);
    uint64_t entries = 0;
    uint64_t bytes = 0;
    struct btree_leaf leaf = {.last = INT64_MIN};
    do {
        leaf = btree_find(tree, leaf.last + 1);
        entries += MAX(leaf.count, 1);
        bytes += leaf.bytes;
    } while (leaf.last < INT64_MAX && entries <= SCHEMA_ENTRIES_MAX && bytes <= SCHEMA_SIZE_MAX);
    btree_close(tree);
    if (entries > SCHEMA_ENTRIES_MAX)
        return fail(error, "it has more than %d tables, indexes and views", SCHEMA_ENTRIES_MAX);
    if (bytes > SCHEMA_SIZE_MAX)
        return fail(error, "its schema is larger than %d MiB", SCHEMA_SIZE_MAX >> 20);
    return (int64_t)entries;
}

static int spend_step(void *steps)
{
    return --*(int64_t *)steps < 0;
}

static int configure(sqlite3 *db, int64_t entries, struct error *error)
{
    /* Nothing can be written. This lets SQLite go on past a bad entry in the list of tables. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_drop_modules(db, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, DB_VALUE_SIZE_MAX);
    sqlite3_limit(db, SQLITE_LIMIT_SQL_LENGTH, SQL_SIZE_MAX);

    /* Pages that lead to one another would give the same entries without end. */
    int64_t steps = (entries + 100) * STEPS_PER_ENTRY;
    sqlite3_progress_handler(db, 1, spend_step, &steps);
    /* A scan reads each page once, and a small cache stays in the processor's. */
    int status =
        sqlite3_exec(db, "PRAGMA cache_size = -128; BEGIN; SELECT 1 FROM sqlite_master LIMIT 0",
                     NULL, NULL, NULL);
    sqlite3_progress_handler(db, 0, NULL, NULL);
    if (steps < 0)
        return fail(error, "the database is corrupt (its list of tables has no end)");
    return status == SQLITE_OK ? 0 : database_fail(db, error);
}

sqlite3 *database_connect(const char *path, struct error *error)
{
    /* A file that has been unlinked and is named through /proc/self/fd has no real path. */
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *escaped = g_uri_escape_string(real ? real : path, "/", FALSE);
    g_autofree char *uri = g_strconcat("file:", escaped, "?immutable=1", NULL);
    sqlite3 *db = NULL;
    int64_t entries;
    if (sqlite3_open_v2(uri, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                        vfs_name()) != SQLITE_OK)
        error_add_errno(error, "cannot open it, or its -wal or -journal file");
    else if ((entries = check_schema(vfs_file_of(db), error)) >= 0 &&
             configure(db, entries, error) == 0)
        return db;
    sqlite3_close(db);
    return NULL;
}

void database_note_faults(sqlite3 *db, struct read_stats *stats)
{
    const struct vfs_file *vfs = vfs_file_of(db);
    if (vfs_has_writer(vfs))
        read_stats_fault(stats, "a program is still writing to it");
    else if (vfs->wal && vfs->wal->pages >= 0 && !vfs->uses_wal)
        read_stats_fault(stats, "its %s file has pages of another size, and is left out",
                         vfs->wal->is_log ? "-wal" : "-journal");
    else if (vfs->wal && vfs->wal->is_unfinished)
        read_stats_fault(stats,
                         "its %s file holds an unfinished transaction, whose rows are left out",
                         vfs->wal->is_log ? "-wal" : "-journal");
    else if (vfs->pages > vfs->stated_pages)
        read_stats_fault(stats, "it is longer than its header says, as when its writer was killed");
    if (vfs->pages < vfs->stated_pages)
        read_stats_fault(stats, "it is cut short: it has %" PRIu32 " of its %" PRIu32 " pages",
                         vfs->pages, vfs->stated_pages);
}

sqlite3_stmt *database_prepare(sqlite3 *db, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);

    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        database_fail(db, error);
    sqlite3_free(sql);
    return statement;
}

int database_fail(sqlite3 *db, struct error *error)
{
    int code = sqlite3_errcode(db);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return fail(error, "the database is corrupt or cut short (%s)", sqlite3_errmsg(db));
    if (code == SQLITE_TOOBIG)
        return fail(error, "it holds a value of more than %d MiB", DB_VALUE_SIZE_MAX >> 20);
    const struct vfs_file *vfs = vfs_file_of(db);
    if (vfs && vfs->has_changed) {
        error_hint(error, "wait until the profiler has finished");
        return fail(error, "it changed while it was being read");
    }
    return fail(error, "SQLite says: %s", sqlite3_errmsg(db));
}
