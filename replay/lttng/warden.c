#include "replay/lttng/warden.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Sent once after the beginning and once after the end. */
struct news {
    int status;
    struct system_session session;
    struct error error;
};

static _Noreturn void watch_over(struct system_session *session, int line)
{
    setsid();
    prctl(PR_SET_NAME, "record-warden");
    signal(SIGCHLD, SIG_DFL);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);

    static struct news news;
    news.session = *session;
    news.status = system_begin(&news.session, &news.error);
    if (news.status == 0) {
        send(line, &news, sizeof news, MSG_NOSIGNAL);
        /* Nothing is ever sent: this returns when the other end is shut, or its process is gone. */
        recv(line, &(char){0}, 1, 0);
        news.status = system_end(&news.session, &news.error);
    } else {
        system_end(&news.session, &(struct error){0});
    }
    send(line, &news, sizeof news, MSG_NOSIGNAL);
    _exit(0);
}

static int await_news(const struct warden *warden, struct system_session *session,
                      struct error *error)
{
    static struct news news;
    ssize_t size;
    while ((size = recv(warden->line, &news, sizeof news, 0)) < 0 && errno == EINTR)
        continue;
    if (size != sizeof news)
        return fail(error, "the process that ran the session has died");
    *session = news.session;
    if (news.status < 0)
        *error = news.error;
    return news.status;
}

static void dismiss(const struct warden *warden)
{
    close(warden->line);
    while (waitpid(warden->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}

int warden_begin(struct warden *warden, struct system_session *session, struct error *error)
{
    int lines[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, lines) < 0)
        return fail_errno(error, "cannot start a process");
    *warden = (struct warden){fork(), lines[0]};
    if (warden->pid == 0) {
        close(lines[0]);
        watch_over(session, lines[1]);
    }
    if (warden->pid < 0)
        return fail_errno(error, "cannot start a process");
    close(lines[1]);
    if (await_news(warden, session, error) == 0)
        return 0;
    dismiss(warden);
    return -1;
}

int warden_end(struct warden *warden, struct system_session *session, struct error *error)
{
    shutdown(warden->line, SHUT_WR);
    int status = await_news(warden, session, error);
    dismiss(warden);
    return status;
}
