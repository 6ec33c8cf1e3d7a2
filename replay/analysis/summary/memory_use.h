/* What one process allocated on one agent. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_MEMORY_USE_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_MEMORY_USE_H

#include "replay/model/entity_key.h"
#include "replay/model/event_class.h"

/* It starts zeroed. */
struct memory_use {
    struct entity_key key; /* Its kind is the channel. */
    const struct summary_process *process;
    const char *agent_type;
    bool is_framework; /* The events are those of an allocator such as PyTorch's, above the driver.
                        */
    uint64_t allocations, frees, allocated_bytes, peak_bytes, unfreed_bytes;
    /* What the reader's running total still counts, although it must have been freed. */
    uint64_t stale_bytes;
};

/*
 * Takes the start of an allocation or a free, and returns its size. One address cannot be live
 * twice, so allocating it again releases what it held, even if that free was not recorded.
 * `blocks` is an entity table that follows the live addresses of the node.
 */
uint64_t memory_use_add(struct memory_use *use, GHashTable *blocks, const struct event *start);

#endif
