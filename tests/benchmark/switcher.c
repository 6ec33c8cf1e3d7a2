/*
 * switcher THREADS SECONDS [STEPS]
 *
 * A program with 1,000 context switches a second, for measuring what the collector costs. With one
 * thread, it hands a byte to a partner on its CPU and back after each STEPS of work (2 ms), and
 * prints the mean time of a round. With more, each thread sleeps and works in turn. At the end it
 * prints the CPU time and the peak memory of its parent, which under `record` is the collector.
 */
#include <glib.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ROUNDS_PER_SECOND = 500
};

static int threads, seconds;
static int there[2], back[2];

static void work(long steps)
{
    static _Thread_local volatile unsigned long result;
    unsigned long value = result;
    for (long i = 0; i < steps; i++)
        value = (value ^ value >> 7) * 0x9e3779b97f4a7c15U + 1;
    result = value;
}

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

static void play_rounds(long steps)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) < 0 || pipe(there) < 0 || pipe(back) < 0)
        g_error("%s", g_strerror(errno));
    g_thread_unref(g_thread_new("echo", echo, NULL));
    gint64 began_us = g_get_monotonic_time();
    for (int round = 0; round < seconds * ROUNDS_PER_SECOND; round++) {
        char byte = 0;
        work(steps);
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            g_error("%s", g_strerror(errno));
    }
    printf("round_us %f\n",
           (double)(g_get_monotonic_time() - began_us) / seconds / ROUNDS_PER_SECOND);
}

static void *doze(void *unused)
{
    gint64 end_us = g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;
    while (g_get_monotonic_time() < end_us) {
        g_usleep((gulong)g_random_int_range(500 * threads, 1500 * threads));
        work(10000);
    }
    return unused;
}

static double parent_cpu_seconds(void)
{
    clockid_t clock;
    struct timespec used = {0};
    if (clock_getcpuclockid(getppid(), &clock) == 0)
        clock_gettime(clock, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static long parent_peak_kib(void)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", getppid());
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "VmHWM:") : NULL;
    return line ? strtol(line + strlen("VmHWM:"), NULL, 10) : 0;
}

static void join_thread(void *thread)
{
    g_thread_join(thread);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    threads = (int)strtol(argv[1], NULL, 10);
    seconds = (int)strtol(argv[2], NULL, 10);
    double before = parent_cpu_seconds();
    gint64 began_us = g_get_monotonic_time();
    g_autoptr(GPtrArray) crowd = g_ptr_array_new_with_free_func(join_thread);
    for (int i = 0; threads > 1 && i < threads; i++)
        g_ptr_array_add(crowd, g_thread_new("dozer", doze, NULL));
    g_ptr_array_set_size(crowd, 0);
    if (threads == 1)
        play_rounds(argc > 3 ? strtol(argv[3], NULL, 10) : 1000000);
    printf("parent_share %f\nparent_peak_kib %ld\n",
           (parent_cpu_seconds() - before) * 1e6 / (double)(g_get_monotonic_time() - began_us),
           parent_peak_kib());
    return 0;
}
