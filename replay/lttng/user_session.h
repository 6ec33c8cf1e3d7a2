/* A session that the user runs, and that a replay fires events into. We never change it. */
#ifndef ROCM_LTTNG_LTTNG_USER_SESSION_H
#define ROCM_LTTNG_LTTNG_USER_SESSION_H

#include <lttng/lttng.h>
#include <stdbool.h>

#include "replay/base/error.h"
#include "tp/user_hooks.h"

struct user_session {
    struct lttng_session session;
    bool takes[EVENT_TYPE_COUNT]; /* Some rule of the session names the event. */
    bool has_finite_timeout;      /* On a channel that takes our events. */
    struct error obstacle;        /* Why it cannot take back-dated events; empty if it can. */
};

/* Fails unless the session is active and has a rule for some event of ours. */
int user_session_inspect(struct user_session *session, const char *name, struct error *error);

/* Fails if the session has been stopped or destroyed since. */
int user_session_check(const struct user_session *session, struct error *error);

/*
 * Registers this process with the session's daemon, which makes the session's buffers if they do
 * not exist. Call it once, and before any thread starts. NULL on failure.
 */
const struct user_hooks *user_session_enter(const struct user_session *session,
                                            struct error *error);

/* Call it before firing at the present time, after which no session can take earlier times. */
void user_session_claim_all_markers(void);

#endif
