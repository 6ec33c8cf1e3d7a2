/* Follows Linux's scheduler through a kernel trace. */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_SCHEDULER_H
#define ROCM_LTTNG_ANALYSIS_IDLE_SCHEDULER_H

#include "replay/analysis/idle/notes.h"

/* After notes_link(): notes the states of the threads that a GPU waited for. */
int scheduler_follow(struct notes *notes, struct error *error);

#endif
