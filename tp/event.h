/* One event in memory: what a reader yields and what a tracepoint takes. No LTTng in here. */
#ifndef ROCM_LTTNG_TP_EVENT_H
#define ROCM_LTTNG_TP_EVENT_H

#include <stdint.h>

#include "tp/channels.h"
#include "tp/fields.h"

enum {
    /* Stands for a pid, tid, agent or id that the input does not give. */
    EVENT_UNKNOWN = -1,
    /* The most bytes in a name, and in any other text. */
    EVENT_NAME_MAX = 1024,
    EVENT_TEXT_MAX = 16384,
    /* No layout has more than four long texts and eight names. */
    EVENT_SIZE_MAX = 4 * EVENT_TEXT_MAX + 8 * EVENT_NAME_MAX + 512,
};

/*
 * Stands for a text that is missing or empty. No event may hold an empty one: Babeltrace 2.0.4
 * shows an earlier event's text in its place.
 */
#define EVENT_NO_TEXT "-"

#define CHANNEL_ENUMERATOR(channel) CHANNEL_##channel,
enum channel {
    CHANNELS(CHANNEL_ENUMERATOR) CHANNEL_COUNT
};

#define EVENT_ENUMERATOR(provider, event, channel, layout, level) EVENT_##provider##_##event,
enum event_type {
    EVENTS(EVENT_ENUMERATOR) EVENT_TYPE_COUNT
};

/*
 * Only `time`, `type` and the fields of the type's layout are meaningful. Texts are valid UTF-8,
 * never NULL, and borrowed from whoever made the event.
 */
struct event {
    uint64_t time; /* Nanoseconds on the profiler's clock. */
    enum event_type type;
    uint32_t run;
    uint64_t id;
    const char *name;
    int64_t tid;
    int32_t pid;
    uint32_t lane;
    int64_t queue_id;
    int64_t stream_id;
    int32_t agent;

    uint64_t duration;
    uint64_t name_hash; /* A timeline sets it to hash_text(name), except in ends and info events. */
    uint64_t correlation_id;
    uint64_t parent_id;
    const char *category;
    const char *args;
    const char *extdata;
    const char *short_name;
    const char *collective;

    /* Members that never share a layout overlap, which keeps a batch of events small. */
    union {
        const char *call_stack, *agent_type, *region_name;
        int64_t code_object_id;
    };
    union {
        const char *line_info;
        int64_t dispatch_id;
        uint64_t size;
    };
    union {
        int64_t kernel_id, counter_id;
        uint64_t address, src_address;
    };
    union {
        double value;
        struct {
            uint32_t private_segment_size, group_segment_size;
            union {
                struct {
                    uint64_t grid_size_x, grid_size_y, grid_size_z;
                    uint32_t workgroup_size_x, workgroup_size_y, workgroup_size_z;
                };
                struct {
                    const char *display_name, *kernel_name;
                    uint32_t piece, pieces, sgpr_count, arch_vgpr_count, accum_vgpr_count;
                };
            };
        };
        struct {
            uint64_t dst_address;
            const char *src_agent_type, *dst_agent_type;
            int32_t src_agent, dst_agent;
        };
        struct {
            const char *operation, *level;
            int64_t change_bytes;
            uint64_t total_bytes;
        };
        struct {
            const char *guid, *writer, *schema_version;
            int32_t rank;
        };
        struct {
            const char *hostname, *machine_id, *system_name, *release, *version, *hardware_name;
        };
        struct {
            const char *command;
            int32_t ppid;
        };
        struct {
            const char *product_name, *vendor_name;
            int32_t absolute_index, logical_index;
        };
        const char *uri;
        struct {
            const char *symbol, *units, *description;
        };
    };
};

#endif
