#include "replay/input/database.h"

#include <stdbool.h>
#include <sys/stat.h>

enum {
    VALUE_SIZE_MAX = 16 << 20
};

static bool has_companion(const char *path, const char *suffix)
{
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    struct stat status;
    return stat(name, &status) == 0 && status.st_size > 0;
}

sqlite3 *database_connect(const char *path, struct error *error)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real) {
        error_add_errno(error, "cannot open it");
        return NULL;
    }
    /*
     * An immutable file gets no lock and no -shm file. That would also ignore a journal or a log,
     * and with them rows, so SQLite decides what to make of those, still without writing.
     */
    bool is_settled = !has_companion(real, "-wal") && !has_companion(real, "-journal");
    g_autofree char *escaped = g_uri_escape_string(real, "/", FALSE);
    g_autofree char *uri =
        g_strconcat("file:", escaped, is_settled ? "?immutable=1" : "?readonly_shm=1", NULL);

    /* Its statistics take a global lock on every allocation. Refused once SQLite is in use. */
    static gsize configured;
    if (g_once_init_enter(&configured)) {
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
        g_once_init_leave(&configured, 1);
    }

    sqlite3 *db = NULL;
    int status = sqlite3_open_v2(
        uri, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    if (status == SQLITE_OK) {
        sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
        sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
        sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
        sqlite3_limit(db, SQLITE_LIMIT_LENGTH, VALUE_SIZE_MAX);
        /* A scan reads each page once, and a small cache stays in the processor's. */
        status = sqlite3_exec(db, "PRAGMA cache_size = -128; BEGIN", NULL, NULL, NULL);
    }
    if (status == SQLITE_OK)
        return db;
    database_fail(db, error);
    if (!is_settled)
        error_hint(error, "its writer has not finished: wait, or copy it with its -wal or -journal "
                          "file and open the copy once with sqlite3");
    sqlite3_close(db);
    return NULL;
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
        return fail(error, "it holds a value of more than %d MiB", VALUE_SIZE_MAX >> 20);
    if (code == SQLITE_READONLY)
        return fail(error, "it holds a transaction that was never finished");
    return fail(error, "SQLite says: %s", sqlite3_errmsg(db));
}
