/* How far long work has come, and whether it should stop. Any thread may call any of these. */
#ifndef ROCM_LTTNG_BASE_PROGRESS_H
#define ROCM_LTTNG_BASE_PROGRESS_H

#include <stdbool.h>
#include <urcu/uatomic.h>

#include "replay/base/error.h"

/* Starts zeroed. The members are independent, so a reader may see a mix of two phases. */
struct progress {
    const char *phase; /* Static. */
    unsigned long done;
    unsigned long total;
    unsigned item, items; /* Which of several inputs the phase is about; or 0. */
    int cancelled;
};

static inline void progress_locate(struct progress *progress, unsigned item, unsigned items)
{
    uatomic_set(&progress->item, item);
    uatomic_set(&progress->items, items);
}

static inline void progress_begin(struct progress *progress, const char *phase, unsigned long total)
{
    uatomic_set(&progress->done, 0);
    uatomic_set(&progress->total, total);
    uatomic_set(&progress->phase, phase);
}

/* Safe in a signal handler. */
static inline void progress_cancel(struct progress *progress)
{
    uatomic_set(&progress->cancelled, 1);
}

/* Counts finished work. Fails once the work has been cancelled. */
static inline int progress_advance(struct progress *progress, unsigned long amount,
                                   struct error *error)
{
    uatomic_add(&progress->done, amount);
    if (!uatomic_read(&progress->cancelled))
        return 0;
    error->is_fatal = true;
    return fail(error, "interrupted");
}

enum {
    /* Loops over rows or events report once per this many. */
    PROGRESS_STRIDE = 4096
};

/* Call this for each row of a loop. `steps` is the loop's own counter. */
static inline int progress_step(struct progress *progress, unsigned long *steps,
                                struct error *error)
{
    return ++*steps % PROGRESS_STRIDE ? 0 : progress_advance(progress, PROGRESS_STRIDE, error);
}

#endif
