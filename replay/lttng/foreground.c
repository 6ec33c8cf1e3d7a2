#include "replay/lttng/foreground.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* A scheduler signals a job's processes one by one. It has this long to reach the probes. */
    PROBE_WAIT_NS = 200000000
};

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

/* Takes the signal if it is pending or arrives in time. It must be blocked. */
static bool take_signal(int number, long timeout_ns)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    return TEMP_FAILURE_RETRY(sigtimedwait(&wanted, NULL, &(struct timespec){0, timeout_ns})) > 0;
}

struct probe_setup {
    int socket;
    bool is_outside;
};

/* Answers, for each signal number that it is sent, whether it has got that signal. */
static int run_probe(void *context, struct error *error G_GNUC_UNUSED)
{
    const struct probe_setup *setup = context;
    prctl(PR_SET_NAME, "signal-probe");
    if (setup->is_outside)
        setpgid(0, 0);
    char number = 0;
    do {
        bool has_got_it = number && take_signal(number, PROBE_WAIT_NS);
        send(setup->socket, &has_got_it, 1, MSG_NOSIGNAL);
    } while (recv(setup->socket, &number, 1, 0) == 1);
    return 0;
}

static bool receive_answer(const struct signal_probe *probe)
{
    bool has_got_it = false;
    TEMP_FAILURE_RETRY(recv(probe->socket, &has_got_it, 1, 0));
    return has_got_it;
}

static int start_probe(struct signal_probe *probe, bool is_outside, struct error *error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return fail_errno(error, "cannot start a process");
    probe->process = process_start(run_probe, &(struct probe_setup){sockets[1], is_outside}, error);
    probe->socket = sockets[0];
    close(sockets[1]);
    /* Its first answer says that it is in its group. */
    if (probe->process)
        receive_answer(probe);
    else
        close(sockets[0]);
    return probe->process ? 0 : -1;
}

static void stop_probe(struct signal_probe *probe)
{
    if (!probe->process)
        return;
    close(probe->socket);
    process_kill(g_steal_pointer(&probe->process));
}

int foreground_prepare(struct foreground *foreground, struct error *error)
{
    sigemptyset(&foreground->signals);
    for (size_t i = 0; i < G_N_ELEMENTS(forwarded); i++)
        sigaddset(&foreground->signals, forwarded[i]);
    sigaddset(&foreground->signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &foreground->signals, &foreground->mask_before);
    if (start_probe(&foreground->in_group, false, error) < 0)
        return -1;
    return start_probe(&foreground->outside, true, error);
}

int foreground_spawn(struct foreground *foreground, char *const *argv, char *const *environment,
                     struct error *error)
{
    /* The probes may have got such a signal, but a program that does not exist yet has not. */
    if (take_signal(SIGINT, 0) || take_signal(SIGTERM, 0))
        return fail(error, "interrupted");
    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    posix_spawnattr_setsigmask(&settings, &foreground->mask_before);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK);
    int refused = posix_spawnp(&foreground->pid, argv[0], NULL, &settings, argv, environment);
    posix_spawnattr_destroy(&settings);
    return refused ? fail(error, "cannot run %s: %s", argv[0], g_strerror(refused)) : 0;
}

static bool has_reached_program(const struct foreground *foreground, char number)
{
    send(foreground->in_group.socket, &number, 1, MSG_NOSIGNAL);
    send(foreground->outside.socket, &number, 1, MSG_NOSIGNAL);
    bool was_for_group = receive_answer(&foreground->in_group);
    bool was_for_all = receive_answer(&foreground->outside);
    /* timeout(1), for one, signals its child and then the whole group. That is one request. */
    if (was_for_group)
        take_signal(number, 0);
    return was_for_all || (was_for_group && getpgid(foreground->pid) == getpgrp());
}

int foreground_wait(struct foreground *foreground)
{
    int status = 0;
    while (waitpid(foreground->pid, &status, WNOHANG) == 0) {
        siginfo_t caught;
        int number = sigwaitinfo(&foreground->signals, &caught);
        if (number > 0 && number != SIGCHLD && !has_reached_program(foreground, (char)number) &&
            caught.si_pid != foreground->pid)
            kill(foreground->pid, number);
    }
    return status;
}

void foreground_finish(struct foreground *foreground)
{
    stop_probe(&foreground->outside);
    stop_probe(&foreground->in_group);
    /* The signal that ended the program may still be pending for us too. */
    while (sigtimedwait(&foreground->signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &foreground->mask_before, NULL);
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
