#include "replay/base/progress_display.h"

#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "replay/base/print.h"

enum {
    TICK_MS = 100,
    GRACE_S = 3,
    BAR_WIDTH_MAX = 40,
    BAR_MARGIN = 34,
};

static struct progress progress;
static volatile sig_atomic_t caught;

static void give_up(int alarm G_GNUC_UNUSED)
{
    raise(caught);
}

static void catch_signal(int number)
{
    caught = number;
    progress_cancel(&progress);
    /* A library may wait for a stopped daemon for ever. If we die, a supervisor cleans up. */
    signal(SIGALRM, give_up);
    alarm(GRACE_S);
}

struct progress *watch_begin(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        /* A second signal ends the process at once. One that nohup has ignored stays ignored. */
        struct sigaction action = {.sa_handler = catch_signal,
                                   .sa_flags = SA_RESETHAND | SA_RESTART};
        struct sigaction before;
        if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
    return &progress;
}

int watch_signal(void)
{
    return caught;
}

/* False if there is no terminal to draw on. */
static bool draw(void)
{
    const char *phase = uatomic_read(&progress.phase);
    unsigned long total = uatomic_read(&progress.total);
    struct winsize window;
    if (!phase || !total || print_is_quiet() || g_strcmp0(g_getenv("TERM"), "dumb") == 0 ||
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0)
        return false;

    double share = MIN(1.0, (double)uatomic_read(&progress.done) / (double)total);
    int width = CLAMP((window.ws_col ? window.ws_col : 80) - BAR_MARGIN, 0, BAR_WIDTH_MAX);
    char bar[BAR_WIDTH_MAX + 1] = "";
    for (int i = 0; i < width; i++)
        bar[i] = i < share * width ? '#' : '.';
    fprintf(stderr, "\r%-9s [%s] %3d%%", phase, bar, (int)(100 * share));
    unsigned items = uatomic_read(&progress.items);
    if (items > 1)
        fprintf(stderr, " of run %u/%u", uatomic_read(&progress.item), items);
    fputs("\033[K", stderr);
    return true;
}

int watch_job(struct worker_thread *job, thread_function *check, void *context, struct error *error)
{
    bool has_drawn = false;
    int status = 0;
    for (unsigned long seen = 0; status == 0 && !worker_thread_wait(job, TICK_MS);) {
        has_drawn |= draw();
        unsigned long done = uatomic_read(&progress.done);
        if (check && done == seen)
            status = caught ? fail(error, "interrupted") : check(context, error);
        seen = done;
    }
    if (has_drawn)
        fputs("\r\033[K", stderr);
    if (status == 0)
        return worker_thread_join(job, error);
    worker_thread_abort(job);
    worker_thread_join(job, NULL);
    return -1;
}

int watch_run(thread_function *function, void *context, struct error *error)
{
    struct worker_thread *job = worker_thread_start(function, context, error);
    return job ? watch_job(job, NULL, NULL, error) : -1;
}
