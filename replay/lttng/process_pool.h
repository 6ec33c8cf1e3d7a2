/* Work in processes of its own, a few at a time. They die with this one. */
#ifndef ROCM_LTTNG_LTTNG_PROCESS_POOL_H
#define ROCM_LTTNG_LTTNG_PROCESS_POOL_H

#include "replay/base/progress.h"
#include "replay/base/worker_thread.h"

struct crew;

/* Each finished task advances `progress` by one. NULL on failure. */
struct crew *crew_create(unsigned size, struct progress *progress, struct error *error);

/* Kills any process that is still at work. */
void crew_destroy(struct crew *crew);

/*
 * Forks, so no other thread may be running, once there is room. The function sees this process as
 * it is now, and changes nothing in it. Fails if an earlier task has.
 */
int crew_start(struct crew *crew, thread_function *function, void *context, struct error *error);

/* Waits until at most `busy` processes are at work. */
int crew_wait(struct crew *crew, unsigned busy, struct error *error);

#endif
