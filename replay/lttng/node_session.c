/*
 * The ranks meet at a Unix socket in the abstract namespace. Binding it elects the first rank, it
 * needs no file system, and a rank's connection ends however the rank does. Each rank gets the
 * report twice: when it joins, and when the session has been stopped.
 */
#include "replay/lttng/node_session.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    JOIN_ATTEMPTS = 2000,
    JOIN_RETRY_US = 5000,
};

static bool is_our_user(int socket)
{
    struct ucred peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

static void send_report(const struct node_session *session, int socket)
{
    send(socket, &session->system.report, sizeof session->system.report, MSG_NOSIGNAL);
}

static bool receive_report(struct node_session *session, int timeout_ms)
{
    struct system_report *report = &session->system.report;
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){session->socket, POLLIN, 0}, 1, timeout_ms)) >
               0 &&
           recv(session->socket, report, sizeof *report, 0) == sizeof *report;
}

static int start_session(void *context, struct error *error)
{
    return system_session_start(&((struct node_session *)context)->system, error);
}

/* Accepts ranks until all of them have left. `polled` has the listener, and then their sockets. */
static void serve_ranks(const struct node_session *session, GArray *polled, GArray *sockets)
{
    while (poll((struct pollfd *)polled->data, polled->len, polled->len > 1 ? -1 : 0) > 0) {
        for (unsigned i = polled->len - 1; i > 0; i--) {
            if (g_array_index(polled, struct pollfd, i).revents)
                g_array_remove_index_fast(polled, i);
        }
        if (!g_array_index(polled, struct pollfd, 0).revents)
            continue;
        int socket = accept4(session->listener, NULL, NULL, SOCK_CLOEXEC);
        if (socket < 0)
            return;
        if (!is_our_user(socket)) {
            close(socket);
            continue;
        }
        send_report(session, socket);
        g_array_append_val(sockets, socket);
        g_array_append_vals(polled, &(struct pollfd){socket, POLLIN, 0}, 1);
    }
}

static int serve_and_stop(void *context, struct error *error G_GNUC_UNUSED)
{
    struct node_session *session = context;
    /* A launcher waits for a rank's output to be closed, and we may outlive our rank. */
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(null, stream);
    g_autoptr(GArray) sockets = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) polled = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    g_array_append_vals(polled, &(struct pollfd){session->listener, POLLIN, 0}, 1);
    if (session->system.started_ns)
        serve_ranks(session, polled, sockets);
    system_session_stop(&session->system);
    for (unsigned i = 0; i < sockets->len; i++)
        send_report(session, g_array_index(sockets, int, i));
    return 0;
}

/* Returns 1 if this rank has started the session, 0 if another rank is first, or -1. */
static int try_to_be_first(struct node_session *session, const struct sockaddr_un *address,
                           struct error *error)
{
    static const struct service service = {start_session, serve_and_stop};
    session->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    int status = 1;
    if (bind(session->listener, address, sizeof *address) < 0 ||
        listen(session->listener, SOMAXCONN) < 0)
        status = errno == EADDRINUSE ? 0 : fail_errno(error, "cannot make a socket");
    else
        session->supervisor = supervisor_start(&service, session, error);
    close(session->listener);
    if (status <= 0 || (session->supervisor && supervisor_await(session->supervisor)))
        return status;
    process_finish(g_steal_pointer(&session->supervisor), error);
    return -1;
}

int node_session_join(struct node_session *session, const char *key, struct error *error)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "rocm-lttng-%s", hash);
    /* The first rank may not be listening yet, or its session may have failed or just ended. */
    for (unsigned i = 0; i < JOIN_ATTEMPTS && !session->is_first; i++, g_usleep(JOIN_RETRY_US)) {
        int status = try_to_be_first(session, &address, error);
        if (status < 0)
            return -1;
        session->is_first = status > 0;
        session->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
        bool is_connected =
            connect(session->socket, &address, sizeof address) == 0 && is_our_user(session->socket);
        if (session->is_first)
            supervisor_release(session->supervisor);
        if (is_connected && receive_report(session, -1))
            return 0;
        close(session->socket);
    }
    process_finish(g_steal_pointer(&session->supervisor), NULL);
    return fail(error, "cannot reach the process that runs this node's session");
}

bool node_session_leave(struct node_session *session, int timeout_ms)
{
    shutdown(session->socket, SHUT_WR);
    bool has_report = receive_report(session, timeout_ms);
    close(session->socket);
    if (has_report)
        process_finish(g_steal_pointer(&session->supervisor), NULL);
    return has_report;
}
