/* Writes the rocpd database that STANDIN_DATABASE names, as the profiler's library would. */
#ifndef ROCM_LTTNG_TESTS_STANDIN_PROFILE_H
#define ROCM_LTTNG_TESTS_STANDIN_PROFILE_H

#include <glib.h>
#include <sqlite3.h>
#include <unistd.h>

#define SUFFIX "_0000002a_0000_7000_8000_000000000001"

static inline long long profile_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline void run_sql(sqlite3 *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
        g_error("%s", sqlite3_errmsg(db));
    sqlite3_free(sql);
}

static inline void profile_add_table(sqlite3 *db, const char *name, const char *columns)
{
    run_sql(db, "CREATE TABLE rocpd_%s" SUFFIX " (id INTEGER PRIMARY KEY, %s)", name, columns);
}

/* With this process and one thread, which has its id for a key. */
static inline sqlite3 *profile_open(const char *pattern, const char *command, int tid)
{
    int pid = getpid();
    g_autofree char *number = g_strdup_printf("%d", pid);
    g_autoptr(GString) path = g_string_new(pattern);
    g_string_replace(path, "%pid%", number, 0);
    g_string_replace(path, "%hostname%", g_get_host_name(), 0);
    sqlite3 *db;
    sqlite3_open(path->str, &db);
    run_sql(db, "PRAGMA synchronous = OFF; BEGIN");
    profile_add_table(db, "metadata", "tag, value");
    profile_add_table(db, "string", "string");
    profile_add_table(db, "info_node", "hostname");
    profile_add_table(db, "info_process", "pid, command");
    profile_add_table(db, "info_thread", "pid, tid");
    profile_add_table(db, "event", "category_id, stack_id, parent_stack_id, extdata");
    profile_add_table(db, "region", "pid, tid, start, end, name_id, event_id");
    run_sql(db, "INSERT INTO rocpd_metadata" SUFFIX " VALUES (1, 'schema_version', '3')");
    run_sql(db, "INSERT INTO rocpd_info_node" SUFFIX " VALUES (1, %Q)", g_get_host_name());
    run_sql(db, "INSERT INTO rocpd_info_process" SUFFIX " VALUES (%d, %d, %Q)", pid, pid, command);
    run_sql(db, "INSERT INTO rocpd_info_thread" SUFFIX " VALUES (%d, %d, %d)", tid, pid, tid);
    return db;
}

static inline void profile_close(sqlite3 *db)
{
    run_sql(db, "COMMIT");
    sqlite3_close(db);
}

#endif
