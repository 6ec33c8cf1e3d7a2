/*
 * The keeper is a small process that owns a daemon. When we let it go, or die in any way, it kills
 * the daemon with all that it started and removes our folders.
 */
#ifndef ROCM_LTTNG_LTTNG_KEEPER_H
#define ROCM_LTTNG_LTTNG_KEEPER_H

#include <stdbool.h>

#include "replay/base/error.h"

struct keeper;

struct keeper_orders {
    char *const *argv; /* Or NULL. The daemon signals its parent with SIGUSR1 when it is ready. */
    char *const *environment;
    const char *const *folders; /* Ends with NULL. */
};

/* Forks, so call it before any thread starts. NULL on failure. */
struct keeper *keeper_start(const struct keeper_orders *orders, struct error *error);

/* False if the daemon ended, or took too long, instead. */
bool keeper_await_ready(struct keeper *keeper);

bool keeper_daemon_is_alive(struct keeper *keeper);

/* What the daemon has printed. Free the result with g_free(). */
char *keeper_log(const struct keeper *keeper);

/* Returns once no process of the daemon's is left. */
void keeper_kill_daemon(struct keeper *keeper);

/* Returns once the folders are gone too. */
void keeper_release(struct keeper *keeper);

#endif
