/*
 * Sums what each other task of the job does while one task sleeps. Which of them it waits for is
 * known only when it is woken, and then the sums say what that one mostly did.
 */
#ifndef ROCM_LTTNG_SCHED_WAKER_TOTALS_H
#define ROCM_LTTNG_SCHED_WAKER_TOTALS_H

#include <glib.h>

#include "replay/sched/thread_state.h"

/* It starts zeroed. */
struct waker_totals {
    GHashTable *by_tid;
};

void waker_totals_clear(struct waker_totals *totals);

/* Keeps its copies of states in `states`. */
void waker_totals_add(struct waker_totals *totals, struct state_set *states, int32_t tid,
                      const struct thread_state *state, uint64_t ns);
void waker_totals_remove(struct waker_totals *totals, int32_t tid);

/*
 * Returns the state that the task was in for more than half of the sleep: with all its details if
 * there is such a one, and otherwise in outline. Returns NULL if there is neither.
 */
const struct thread_state *waker_totals_majority(const struct waker_totals *totals, int32_t tid,
                                                 uint64_t sleep_ns);

#endif
