/* Steps of liblttng-ctl that every kind of session needs. Each returns its negative error code. */
#ifndef ROCM_LTTNG_LTTNG_CONTROL_H
#define ROCM_LTTNG_LTTNG_CONTROL_H

#include <lttng/lttng.h>

#include "replay/base/error.h"

/* Finds lttng-sessiond. Free the path with g_free(). NULL on failure. */
char *control_find_sessiond(struct error *error);

/* A local session that writes CTF 1.8. */
int control_create(const char *name, const char *folder);

int control_enable(struct lttng_handle *handle, const char *channel, enum lttng_event_type type,
                   const char *pattern);

/* The sum over the domain's channels. */
int control_count_discarded(struct lttng_handle *handle, uint64_t *discarded);

#endif
