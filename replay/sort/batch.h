/* Consecutive events of a timeline, with those of their texts that are not in the string pool. */
#ifndef ROCM_LTTNG_SORT_BATCH_H
#define ROCM_LTTNG_SORT_BATCH_H

#include <stddef.h>

#include "tp/event.h"

enum {
    BATCH_EVENTS = 1024,
    BATCH_TEXT = 64 << 10,
};

struct batch {
    size_t count;
    struct event events[BATCH_EVENTS];
    char text[BATCH_TEXT + EVENT_SIZE_MAX];
};

#endif
