/*
 * Shares one system session among the ranks of a job that run on a node. The first rank to arrive
 * starts it in a supervisor, and the supervisor stops it when the last rank has left or died.
 */
#ifndef ROCM_LTTNG_LTTNG_NODE_SESSION_H
#define ROCM_LTTNG_LTTNG_NODE_SESSION_H

#include "replay/lttng/supervisor.h"
#include "replay/lttng/system_session.h"

/* Set up `system` as for system_session_start(), and zero the rest. */
struct node_session {
    struct system_session system; /* Its report is that of the session that this rank has joined. */
    struct process *supervisor;   /* Owned; NULL unless this rank started the session. */
    bool is_first;
    int listener, socket;
};

/* Returns once the session records. Ranks that give the same `key` share it. It forks. */
int node_session_join(struct node_session *session, const char *key, struct error *error);

/*
 * Waits for the other ranks to leave and for the traces to be complete, and updates the report. A
 * negative timeout waits without limit. False if the report did not come.
 */
bool node_session_leave(struct node_session *session, int timeout_ms);

#endif
