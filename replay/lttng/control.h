/* Steps of liblttng-ctl that every kind of session needs. Those with no `error` return its codes.
 */
#ifndef ROCM_LTTNG_LTTNG_CONTROL_H
#define ROCM_LTTNG_LTTNG_CONTROL_H

#include <lttng/lttng.h>

#include "replay/base/error.h"

/*
 * Finds lttng-sessiond. Where there is both the host's and one bundled with us, a private session
 * gets the bundled one. Free the path with g_free(). NULL on failure.
 */
char *control_find_sessiond(bool is_private, struct error *error);

/* liblttng-ctl would print lines of its own, as when a daemon goes away or /etc/group is missing.
 */
void control_silence_library(void);

/* Fails if the host has an LTTng whose daemons cannot talk to our liblttng-ctl. */
int control_check_release(struct error *error);

/* A local session that writes CTF 1.8. */
int control_create(const char *name, const char *folder);

int control_enable(struct lttng_handle *handle, const char *channel, enum lttng_event_type type,
                   const char *pattern);

/* The sum over the domain's channels. */
int control_count_discarded(struct lttng_handle *handle, uint64_t *discarded);

#endif
