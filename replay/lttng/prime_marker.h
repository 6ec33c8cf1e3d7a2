/*
 * A ticket says when a session's buffers existed, empty, and that no replay has used them since.
 * A daemon shows neither. It is a hidden file in the session's folder.
 */
#ifndef ROCM_LTTNG_LTTNG_PRIME_MARKER_H
#define ROCM_LTTNG_LTTNG_PRIME_MARKER_H

#include "replay/lttng/user_session.h"

/* Call it after user_session_enter(). It refuses a session that has had a replay. */
int prime_marker_issue(const struct user_session *session, struct error *error);

/* Fails unless the buffers are older than `first_ns`, on LTTng's clock, and were never flushed. */
int prime_marker_check(const struct user_session *session, int64_t first_ns, struct error *error);

/* Of two processes that spend one ticket, one fails. */
int prime_marker_spend(const char *folder, struct error *error);

#endif
