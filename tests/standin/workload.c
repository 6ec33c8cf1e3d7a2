/*
 * workload CALLS [exit STATUS | crash | wait]
 *
 * Reads the profiler's clock at the start and the end of each of CALLS pretended calls. Each
 * reading lies between the system calls getppid and getuid, and those between the live events
 * "before" and "after". The readings go to the rocpd database that STANDIN_DATABASE names, on exit
 * or on SIGINT or SIGTERM, as rocprofv3's do. With "wait" it prints a line and waits for such a
 * signal.
 */
#include <glib.h>
#include <lttng/tracef.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SUFFIX "_0000002a_0000_7000_8000_000000000001"

static gint64 read_clock(void)
{
    struct timespec now;
    lttng_ust_tracef("before");
    syscall(SYS_getppid);
    clock_gettime(CLOCK_BOOTTIME, &now);
    syscall(SYS_getuid);
    lttng_ust_tracef("after");
    return now.tv_sec * G_GINT64_CONSTANT(1000000000) + now.tv_nsec;
}

static void run_sql(sqlite3 *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
        g_error("%s", sqlite3_errmsg(db));
    sqlite3_free(sql);
}

static void write_database(const char *pattern, const gint64 *readings, gint64 calls)
{
    static const char *const tables[][2] = {
        {"metadata", "tag, value"},
        {"string", "string"},
        {"info_node", "hostname"},
        {"info_process", "pid, command"},
        {"info_thread", "pid, tid"},
        {"event", "category_id, stack_id, parent_stack_id, extdata"},
        {"region", "pid, tid, start, end, name_id, event_id"},
    };
    int pid = getpid();
    g_autofree char *number = g_strdup_printf("%d", pid);
    g_autoptr(GString) path = g_string_new(pattern);
    g_string_replace(path, "%pid%", number, 0);
    sqlite3 *db;
    sqlite3_open(path->str, &db);
    run_sql(db, "PRAGMA synchronous = OFF; BEGIN");
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        run_sql(db, "CREATE TABLE rocpd_%s" SUFFIX " (id INTEGER PRIMARY KEY, %s)", tables[i][0],
                tables[i][1]);
    run_sql(db, "INSERT INTO rocpd_metadata" SUFFIX " VALUES (1, 'schema_version', '3')");
    run_sql(db, "INSERT INTO rocpd_string" SUFFIX
                " VALUES (1, 'HIP_RUNTIME_API_EXT'), (2, 'hipLaunchKernel')");
    run_sql(db, "INSERT INTO rocpd_info_node" SUFFIX " VALUES (1, %Q)", g_get_host_name());
    run_sql(db, "INSERT INTO rocpd_info_process" SUFFIX " VALUES (%d, %d, 'workload')", pid, pid);
    run_sql(db, "INSERT INTO rocpd_info_thread" SUFFIX " VALUES (%d, %d, %d)", pid, pid, pid);
    for (long long id = 1; id <= calls; id++, readings += 2) {
        run_sql(db, "INSERT INTO rocpd_event" SUFFIX " VALUES (%lld, 1, %lld, 0, '{}')", id, id);
        run_sql(db, "INSERT INTO rocpd_region" SUFFIX " VALUES (%lld, %d, %d, %lld, %lld, 2, %lld)",
                id, pid, pid, (long long)readings[0], (long long)readings[1], id);
    }
    run_sql(db, "COMMIT");
    sqlite3_close(db);
}

int main(int argc, char **argv)
{
    gint64 calls = argc > 1 ? g_ascii_strtoll(argv[1], NULL, 10) : 1;
    const char *ending = argc > 2 ? argv[2] : "";
    g_autofree gint64 *readings = g_new(gint64, 2 * calls);
    for (gint64 i = 0; i < 2 * calls; i++)
        readings[i] = read_clock();

    int caught = 0;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (g_str_equal(ending, "crash"))
        raise(SIGKILL);
    if (g_str_equal(ending, "wait")) {
        sigprocmask(SIG_BLOCK, &signals, NULL);
        puts("waiting");
        fflush(stdout);
        sigwait(&signals, &caught);
    }
    if (g_getenv("STANDIN_DATABASE"))
        write_database(g_getenv("STANDIN_DATABASE"), readings, calls);
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
        sigprocmask(SIG_UNBLOCK, &signals, NULL);
    }
    return argc > 3 ? (int)g_ascii_strtoll(argv[3], NULL, 10) : 0;
}
