/*
 * The prime marker is a hidden file in a session's folder. It records a time at which the session's
 * buffers existed and were empty, and a replay renames it. The daemon reports neither fact.
 */
#ifndef ROCM_LTTNG_LTTNG_PRIME_MARKER_H
#define ROCM_LTTNG_LTTNG_PRIME_MARKER_H

#include "replay/lttng/user_session.h"

/* Call it after user_session_enter(). It refuses a session that has had a replay. */
int prime_marker_write(const struct user_session *session, struct error *error);

/* Fails unless the buffers are older than `first_ns`, on LTTng's clock, and were never flushed. */
int prime_marker_check(const struct user_session *session, int64_t first_ns, struct error *error);

/* Marks the session as used. If two processes claim one marker, one of them fails. */
int prime_marker_claim(const char *folder, struct error *error);

#endif
