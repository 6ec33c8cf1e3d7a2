/* The fields of the rocm_linux events as tables, for code that handles all events alike. */
#ifndef ROCM_LTTNG_SCHED_LINUX_FIELDS_H
#define ROCM_LTTNG_SCHED_LINUX_FIELDS_H

#include <stddef.h>

#include "tp/rocm_linux_event.h"

enum {
    LINUX_FIELDS_MAX = 7
};

enum linux_field_type {
    LINUX_FIELD_s32,
    LINUX_FIELD_u64,
    LINUX_FIELD_text,
};

struct linux_field {
    const char *name;
    enum linux_field_type type;
    size_t offset; /* In `struct linux_event`. */
};

struct linux_event_layout {
    const char *name;                                /* Such as "rocm_linux:state". */
    struct linux_field fields[LINUX_FIELDS_MAX + 1]; /* They end with one that has no name. */
};

extern const struct linux_event_layout linux_event_layouts[LINUX_EVENT_COUNT];

static inline void *linux_field_at(const struct linux_event *event, const struct linux_field *field)
{
    return (char *)event + field->offset;
}

#endif
