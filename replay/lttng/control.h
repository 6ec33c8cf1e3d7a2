/*
 * The steps of liblttng-ctl that every kind of session needs. A function that takes no `error`
 * returns one of the library's negative codes on failure.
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

/* Keeps liblttng-ctl from printing lines of its own, as it does when a daemon goes away. */
void control_silence_library(void);

/* Fails if the host has an LTTng whose daemons cannot talk to our liblttng-ctl. */
int control_check_release(struct error *error);

/* Creates a local session that writes CTF 1.8. */
int control_create(const char *name, const char *folder);

int control_enable(struct lttng_handle *handle, const char *channel, enum lttng_event_type type,
                   const char *pattern);

/* Sums the discarded events of the domain's channels. */
int control_count_discarded(struct lttng_handle *handle, uint64_t *discarded);

#endif
