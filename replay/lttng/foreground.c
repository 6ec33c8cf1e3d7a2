#include "replay/lttng/foreground.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

int foreground_run(char *const *argv, char *const *environment, int *status, struct error *error)
{
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(forwarded); i++)
        sigaddset(&signals, forwarded[i]);
    sigaddset(&signals, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);

    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    posix_spawnattr_setsigmask(&settings, &before);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int refused = posix_spawnp(&child, argv[0], NULL, &settings, argv, environment);
    posix_spawnattr_destroy(&settings);

    while (!refused && waitpid(child, status, WNOHANG) == 0) {
        siginfo_t caught;
        int number = sigwaitinfo(&signals, &caught);
        if (number > 0 && number != SIGCHLD && caught.si_code != SI_KERNEL &&
            caught.si_pid != child)
            kill(child, number);
    }
    /* The signal that ended the program may still be pending for us too. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return refused ? fail(error, "cannot run %s: %s", argv[0], g_strerror(refused)) : 0;
}

void foreground_exit_like(int status)
{
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    /* Our core dump would be of no use, and could replace the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    _exit(128 + WTERMSIG(status));
}
