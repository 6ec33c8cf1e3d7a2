#include "replay/lttng/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "replay/base/files.h"

enum {
    READY_TIMEOUT_MS = 60000,
    DAEMON_FILES_MAX = 1024,
    LOG_SIZE_MAX = 64 << 10,
};

/* One byte each, over a socket pair. Its closing is the order to clean up. */
enum message {
    NOTHING = 0,
    DAEMON_READY = 'R',
    DAEMON_GONE = 'G',
    KILL_DAEMON = 'K',
};

struct keeper {
    pid_t pid;
    int line;
    int log;
    bool is_daemon_gone;
};

static void say(int line, char message)
{
    send(line, &message, 1, MSG_NOSIGNAL);
}

static char hear(int line, int timeout_ms)
{
    struct pollfd wanted = {line, POLLIN, 0};
    int ready;
    while ((ready = poll(&wanted, 1, timeout_ms)) < 0 && errno == EINTR)
        continue;
    char message = NOTHING;
    if (ready > 0 && recv(line, &message, 1, 0) != 1)
        return DAEMON_GONE;
    return message;
}

static _Noreturn void become_daemon(const struct keeper_orders *orders, int log)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* LTTng's helpers close every possible descriptor in turn, and a container may allow 2^30. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur > DAEMON_FILES_MAX)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){DAEMON_FILES_MAX, DAEMON_FILES_MAX});
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    execve(orders->argv[0], orders->argv, orders->environment);
    dprintf(STDERR_FILENO, "Error: cannot run %s: %s\n", orders->argv[0], g_strerror(errno));
    _exit(127);
}

/* The daemon is not reaped before this, so its number cannot have gone to another process. */
static void end_daemon(pid_t *daemon, int line)
{
    if (*daemon > 0)
        kill(-*daemon, SIGKILL);
    *daemon = 0;
    while (wait(NULL) > 0 || errno == EINTR)
        continue;
    say(line, DAEMON_GONE);
}

/* We adopt orphans, so this is true too when a helper of the daemon's has ended after its parent.
 */
static bool has_child_ended(void)
{
    siginfo_t child = {0};
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid != 0;
}

static _Noreturn void keep(const struct keeper_orders *orders, int line, int log)
{
    /* Signals from the terminal, and to our parent's group, must not reach the keeper. */
    setsid();
    prctl(PR_SET_NAME, "replay-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    struct pollfd sources[] = {{line, POLLIN, 0}, {signalfd(-1, &signals, SFD_CLOEXEC), POLLIN, 0}};

    pid_t daemon = sources[1].fd < 0 || !orders->argv ? -1 : fork();
    if (daemon == 0)
        become_daemon(orders, log);
    if (daemon > 0)
        setpgid(daemon, daemon);
    else
        end_daemon(&daemon, line);

    while (poll(sources, 2, -1) >= 0 || errno == EINTR) {
        struct signalfd_siginfo signal;
        if (sources[1].revents && read(sources[1].fd, &signal, sizeof signal) > 0) {
            if (signal.ssi_signo == SIGUSR1)
                say(line, DAEMON_READY);
            else if (has_child_ended())
                end_daemon(&daemon, line);
        }
        if (sources[0].revents) {
            if (hear(line, 0) != KILL_DAEMON)
                break;
            end_daemon(&daemon, line);
        }
    }
    end_daemon(&daemon, line);
    for (const char *const *folder = orders->folders; *folder; folder++)
        files_remove_tree(*folder);
    _exit(0);
}

struct keeper *keeper_start(const struct keeper_orders *orders, struct error *error)
{
    int lines[2] = {-1, -1};
    int log = memfd_create("lttng-sessiond.log", MFD_CLOEXEC);
    pid_t pid = -1;
    if (log >= 0 && fcntl(log, F_SETFL, O_APPEND) == 0 &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, lines) == 0)
        pid = fork();
    if (pid == 0) {
        close(lines[0]);
        keep(orders, lines[1], log);
    }
    if (pid < 0)
        error_add_errno(error, "cannot start a process");
    close(lines[1]);
    if (pid > 0)
        return g_memdup2(&(struct keeper){pid, lines[0], log, false}, sizeof(struct keeper));
    close(lines[0]);
    close(log);
    return NULL;
}

static char listen_to(struct keeper *keeper, int timeout_ms)
{
    if (keeper->is_daemon_gone)
        return DAEMON_GONE;
    char message = hear(keeper->line, timeout_ms);
    keeper->is_daemon_gone = message == DAEMON_GONE;
    return message;
}

bool keeper_await_ready(struct keeper *keeper)
{
    return listen_to(keeper, READY_TIMEOUT_MS) == DAEMON_READY;
}

bool keeper_daemon_is_alive(struct keeper *keeper)
{
    return listen_to(keeper, 0) != DAEMON_GONE;
}

char *keeper_log(const struct keeper *keeper)
{
    char *text = g_malloc(LOG_SIZE_MAX + 1);
    ssize_t size = pread(keeper->log, text, LOG_SIZE_MAX, 0);
    text[MAX(size, 0)] = '\0';
    return text;
}

void keeper_kill_daemon(struct keeper *keeper)
{
    say(keeper->line, KILL_DAEMON);
    while (listen_to(keeper, -1) != DAEMON_GONE)
        continue;
}

void keeper_release(struct keeper *keeper)
{
    if (!keeper)
        return;
    close(keeper->line);
    while (waitpid(keeper->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(keeper->log);
    g_free(keeper);
}
