/* The lists of tp/ as tables: names of channels and events, and where each field is. */
#ifndef ROCM_LTTNG_MODEL_EVENT_CLASS_H
#define ROCM_LTTNG_MODEL_EVENT_CLASS_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

#include "tp/event.h"

/* The name of every private session, which LTTng writes into the trace's metadata. */
#define REPLAY_TRACE_NAME "rocm-lttng"

#define LAYOUT_ENUMERATOR(layout) LAYOUT_##layout,
enum layout {
    LAYOUTS(LAYOUT_ENUMERATOR) LAYOUT_COUNT
};

enum field_type {
    FIELD_u32,
    FIELD_s32,
    FIELD_u64,
    FIELD_s64,
    FIELD_hex,
    FIELD_real,
    FIELD_text,
};

struct field {
    const char *name; /* NULL ends a list. */
    enum field_type type;
    size_t offset; /* In `struct event`. */
};

/* A field's value, whatever its width. */
union field_value {
    uint64_t number; /* A signed one is sign-extended. */
    double real;
    const char *text;
};

struct event_class {
    const char *name; /* With its provider, as in "rocm_api:marker_start". */
    enum channel channel;
    enum layout layout;
    const struct field *fields;
};

extern const char *const channel_names[CHANNEL_COUNT];
extern const struct event_class event_classes[EVENT_TYPE_COUNT];

union field_value field_read(const struct field *field, const struct event *event);

/* True for a field that traces of the first release lack. */
bool field_is_optional(const struct field *field);

/* Points the event's texts at copies that last as long as `texts`. */
void event_keep_texts(struct event *event, GStringChunk *texts);

/* The start event of an API channel. */
enum event_type event_start_in(enum channel channel);

static inline enum event_type event_end_of(enum event_type start)
{
    return start + 1;
}

static inline enum event_type event_instant_of(enum event_type api_start)
{
    return api_start + 2;
}

static inline bool event_is_start(enum event_type type)
{
    enum layout layout = event_classes[type].layout;
    return layout == LAYOUT_call_start || layout == LAYOUT_kernel_start ||
           layout == LAYOUT_copy_start || layout == LAYOUT_allocation_start ||
           layout == LAYOUT_analysis_start;
}

/* Sets a kernel's grid, in work-items, and its workgroup. */
static inline void event_set_launch_size(struct event *kernel, const uint64_t grid[3],
                                         const uint64_t workgroup[3])
{
    kernel->grid_size_x = grid[0];
    kernel->grid_size_y = grid[1];
    kernel->grid_size_z = grid[2];
    kernel->workgroup_size_x = (uint32_t)workgroup[0];
    kernel->workgroup_size_y = (uint32_t)workgroup[1];
    kernel->workgroup_size_z = (uint32_t)workgroup[2];
}

/* When a start's interval ends. For any other event, its time. */
static inline uint64_t event_last_ns(const struct event *event)
{
    return event->time + (event_is_start(event->type) ? event->duration : 0);
}

/* True for the start of work that a GPU does, rather than a thread. */
static inline bool event_starts_on_gpu(enum event_type type)
{
    return type == EVENT_rocm_gpu_kernel_dispatch_start || type == EVENT_rocm_gpu_memory_copy_start;
}

#endif
