/*
 * A ticket says when a session's buffers existed, empty, and that no replay has used them since.
 * A daemon shows neither. It is a hidden file in the session's folder.
 */
#ifndef ROCM_LTTNG_SESSION_TICKET_H
#define ROCM_LTTNG_SESSION_TICKET_H

#include "replay/session/guest.h"

/* Call it after guest_enter(). It refuses a session that has had a replay. */
int ticket_issue(const struct guest *guest, struct error *error);

/* Fails unless the buffers are older than `first_ns`, on LTTng's clock, and were never flushed. */
int ticket_check(const struct guest *guest, int64_t first_ns, struct error *error);

/* Of two processes that spend one ticket, one fails. */
int ticket_spend(const char *folder, struct error *error);

#endif
