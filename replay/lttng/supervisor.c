#include "replay/lttng/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DAEMON_TIMEOUT_MS = 120000
};

/* It lies in memory that the parent and the child share. The child writes only the error. */
struct process {
    pid_t pid;
    bool has_ended;
    int wait_status;
    /* The parent's end of a socket pair, or -1. A supervisor stops when that end is closed. */
    int socket;
    struct error error;
};

/* In a supervisor: its end of the socket pair, and the descriptor that its signals arrive on. */
static int parent_socket, signal_file;

/* Returns in both processes, with `is_child` set in the new one. */
static struct process *fork_process(bool *is_child, struct error *error)
{
    size_t size = sizeof(struct process);
    struct process *process =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    pid_t pid = process == MAP_FAILED ? -1 : fork();
    *is_child = pid == 0;
    if (pid < 0) {
        error_add_errno(error, "cannot start a process");
        munmap(process, size);
        return NULL;
    }
    if (pid > 0) {
        process->pid = pid;
        process->socket = -1;
    }
    return process;
}

struct process *process_start(thread_function *function, void *context, struct error *error)
{
    pid_t parent = getpid();
    bool is_child;
    struct process *process = fork_process(&is_child, error);
    if (!is_child)
        return process;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(getppid() != parent || function(context, &process->error) < 0);
}

static bool reap(struct process *process, int options)
{
    if (!process->has_ended)
        process->has_ended =
            TEMP_FAILURE_RETRY(waitpid(process->pid, &process->wait_status, options)) != 0;
    return process->has_ended;
}

bool process_is_running(struct process *process)
{
    return !reap(process, WNOHANG);
}

void supervisor_release(struct process *supervisor)
{
    if (supervisor->socket >= 0)
        close(supervisor->socket);
    supervisor->socket = -1;
}

int process_finish(struct process *process, struct error *error)
{
    if (!process)
        return 0;
    supervisor_release(process);
    reap(process, 0);
    int status = process->wait_status;
    if (status != 0 && error && process->error.depth)
        *error = process->error;
    else if (status != 0 && error)
        error_add(error, "a process of ours has died: %s",
                  WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it gave no reason");
    munmap(process, sizeof *process);
    return status == 0 ? 0 : -1;
}

void process_kill(void *process)
{
    if (process_is_running(process))
        kill(((struct process *)process)->pid, SIGKILL);
    process_finish(process, NULL);
}

/* The child is not reaped, so that no other process can get its id before it is signalled. */
static bool has_child_ended(void)
{
    siginfo_t child = {0};
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid != 0;
}

/* Returns false if the time runs out, a child ends or the parent closes its socket first. */
static bool await_signal(unsigned number, int timeout_ms)
{
    struct pollfd sources[] = {{parent_socket, POLLIN, 0}, {signal_file, POLLIN, 0}};
    while (!has_child_ended() && TEMP_FAILURE_RETRY(poll(sources, 2, timeout_ms)) > 0 &&
           !sources[0].revents) {
        struct signalfd_siginfo caught;
        if (read(signal_file, &caught, sizeof caught) > 0 && caught.ssi_signo == number)
            return true;
    }
    return false;
}

static int supervise(const struct service *service, void *context, struct error *error)
{
    /* Signals from the terminal, and those sent to the parent's group, must not reach us. */
    setsid();
    prctl(PR_SET_NAME, "supervisor");
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal_file = signalfd(-1, &all, SFD_CLOEXEC);

    int status = signal_file < 0 ? fail_errno(error, "cannot watch for signals") : 0;
    if (status < 0 || (service->start && service->start(context, error) < 0)) {
        service->stop(context, &(struct error){0});
        return -1;
    }
    send(parent_socket, "", 1, MSG_NOSIGNAL);
    await_signal(0, -1);
    return service->stop(context, error);
}

struct process *supervisor_start(const struct service *service, void *context, struct error *error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0) {
        error_add_errno(error, "cannot start a process");
        return NULL;
    }
    bool is_child;
    struct process *process = fork_process(&is_child, error);
    close(sockets[!is_child]);
    if (is_child) {
        parent_socket = sockets[1];
        _exit(supervise(service, context, &process->error) < 0);
    }
    if (!process) {
        close(sockets[0]);
        return NULL;
    }
    process->socket = sockets[0];
    return process;
}

bool supervisor_await(struct process *supervisor)
{
    return TEMP_FAILURE_RETRY(recv(supervisor->socket, &(char){0}, 1, 0)) == 1;
}

bool supervisor_spawn(char *const *argv, int log, void (*prepare)(void), pid_t *pid)
{
    pid_t child = fork();
    if (child > 0) {
        setpgid(child, child);
        *pid = child;
        return await_signal(SIGUSR1, DAEMON_TIMEOUT_MS);
    }
    if (child == 0) {
        setpgid(0, 0);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        if (prepare)
            prepare();
        execv(argv[0], argv);
    }
    dprintf(log, "Error: cannot run %s: %s\n", argv[0], g_strerror(errno));
    if (child == 0)
        _exit(127);
    return false;
}
