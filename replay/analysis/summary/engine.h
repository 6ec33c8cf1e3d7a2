/* How one GPU spent its time on kernels, or on the copies of one direction. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_ENGINE_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_ENGINE_H

#include "replay/analysis/devices.h"
#include "replay/analysis/summary/ranking.h"
#include "replay/model/entity_key.h"
#include "replay/model/read_stats.h"

enum engine_kind {
    ENGINE_KERNELS,
    ENGINE_HOST_TO_DEVICE,
    ENGINE_DEVICE_TO_HOST,
    ENGINE_DEVICE_TO_DEVICE,
    ENGINE_OTHER_COPIES,
    ENGINE_KIND_COUNT,
};

enum {
    ENGINE_GAP_BINS = 8,
    ENGINE_STEPS = 240,
};

extern const struct wording engine_wordings[ENGINE_KIND_COUNT];

/* The name of the row for the time before an engine's first work and after its last. */
#define ENGINE_EDGES "before first and after last"

struct summary_node {
    unsigned index;
    const char *name;        /* Borrowed. */
    struct window span;      /* Of all its events, cut to --begin and --end. */
    struct window work;      /* Of its kernels and copies, likewise. */
    struct devices *devices; /* Owned. */
};

struct engine {
    struct entity_key place;         /* The kind is an `enum engine_kind`. */
    const struct summary_node *node; /* Borrowed. */
    const struct device *device;     /* Borrowed. */
    unsigned index;
    struct window work;
    uint64_t operations, busy_ns;
    struct timing gaps[ENGINE_GAP_BINS];
    uint64_t steps[ENGINE_STEPS]; /* Busy time in each part of the node's span. */
    struct ranking ranking;       /* Its rows of idle time have no category. */
};

enum engine_kind engine_kind_of(const struct event *start);

/* Takes work by start, within the node's span. Returns the time that no earlier work covers. */
uint64_t engine_occupy(struct engine *engine, uint64_t start_ns, uint64_t end_ns);

/* Once the ranking has all the work: settles it, and mixes in the idle time. */
void engine_finish(struct engine *engine);

/* The time that shares are of: from the first to the last work of any engine of the node. */
static inline uint64_t engine_span_ns(const struct engine *engine)
{
    return engine->node->work.last_ns - engine->node->work.first_ns;
}

/* The length of each of the steps. The last ones may reach past the span. */
static inline uint64_t engine_step_ns(const struct summary_node *node)
{
    return (node->span.last_ns - node->span.first_ns) / ENGINE_STEPS + 1;
}

/* Such as "GPU 3" or "GPU 3, host to device". Free the result with g_free(). */
char *engine_title(const struct engine *engine);

#endif
