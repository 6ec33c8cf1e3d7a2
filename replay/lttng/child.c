#include "replay/lttng/child.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

int child_run(char *const *argv, char *const *environment, int *status, struct error *error)
{
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        sigaddset(&signals, passed_on[i]);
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
    /* One that ended the child may still be waiting for us. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return refused ? fail(error, "cannot run %s: %s", argv[0], g_strerror(refused)) : 0;
}

int child_imitate(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    /* Our core would be of no use, and could replace the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
