/*
 * workload CALLS [exit STATUS | crash | wait]
 *
 * Reads the profiler's clock at the start and the end of each of CALLS pretended calls. Each
 * reading lies between the system calls getppid and getuid, and those between the live events
 * "before" and "after". The readings go to the rocpd database that STANDIN_DATABASE names, on exit
 * or on SIGINT or SIGTERM, as rocprofv3's do. With "wait" it prints a line and waits for such a
 * signal. Like rocprofv3's, its handler works once: a second signal kills it while it writes.
 */
#include <lttng/tracef.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "tests/standin/profile.h"

enum {
    POLL_US = 20000,
    /* A real database takes a while to write: longer than `record` takes to forward a signal. */
    WRITING_US = 600000,
};

static gint64 read_clock(void)
{
    lttng_ust_tracef("before");
    syscall(SYS_getppid);
    gint64 now = profile_now();
    syscall(SYS_getuid);
    lttng_ust_tracef("after");
    return now;
}

static void write_database(const char *pattern, const gint64 *readings, gint64 calls)
{
    int pid = getpid();
    sqlite3 *db = profile_open(pattern, "workload", pid);
    run_sql(db, "INSERT INTO rocpd_string" SUFFIX
                " VALUES (1, 'HIP_RUNTIME_API_EXT'), (2, 'hipLaunchKernel')");
    for (long long id = 1; id <= calls; id++, readings += 2) {
        run_sql(db, "INSERT INTO rocpd_event" SUFFIX " VALUES (%lld, 1, %lld, 0, '{}')", id, id);
        run_sql(db, "INSERT INTO rocpd_region" SUFFIX " VALUES (%lld, %d, %d, %lld, %lld, 2, %lld)",
                id, pid, pid, (long long)readings[0], (long long)readings[1], id);
    }
    profile_close(db);
}

static volatile sig_atomic_t caught;

static void catch_signal(int number)
{
    caught = number;
}

static void await_signal(void)
{
    struct sigaction once = {.sa_handler = catch_signal, .sa_flags = SA_RESETHAND | SA_NODEFER};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    puts("waiting");
    fflush(stdout);
    while (!caught)
        g_usleep(POLL_US);
    g_usleep(WRITING_US);
}

int main(int argc, char **argv)
{
    gint64 calls = argc > 1 ? g_ascii_strtoll(argv[1], NULL, 10) : 1;
    const char *ending = argc > 2 ? argv[2] : "";
    g_autofree gint64 *readings = g_new0(gint64, 2 * calls);
    for (gint64 i = 0; i < 2 * calls; i++)
        readings[i] = read_clock();

    if (g_str_equal(ending, "crash"))
        raise(SIGKILL);
    if (g_str_equal(ending, "wait"))
        await_signal();
    if (g_getenv("STANDIN_DATABASE"))
        write_database(g_getenv("STANDIN_DATABASE"), readings, calls);
    if (caught)
        raise(caught);
    return argc > 3 ? (int)g_ascii_strtoll(argv[3], NULL, 10) : 0;
}
