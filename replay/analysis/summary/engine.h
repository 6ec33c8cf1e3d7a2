/* How one GPU spent its time on kernels, or on the copies of one direction. */
#ifndef ROCM_LTTNG_ANALYSIS_SUMMARY_ENGINE_H
#define ROCM_LTTNG_ANALYSIS_SUMMARY_ENGINE_H

#include "replay/analysis/devices.h"
#include "replay/analysis/occupancy.h"
#include "replay/analysis/summary/rows.h"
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
};

extern const struct wording engine_wordings[ENGINE_KIND_COUNT];

/* The name of the row for the time before an engine's first work and after its last. */
#define ENGINE_EDGES "before first and after last"

struct summary_node {
    unsigned index;
    const char *name, *hostname; /* Borrowed. The host's name may be empty. */
    struct window span;          /* Of all its events, cut to --begin and --end. */
    struct window work;          /* Of its kernels and copies, likewise. */
    struct devices *devices;     /* Owned. */
};

struct engine {
    struct entity_key key;                      /* Its kind is an `enum engine_kind`. */
    const struct summary_node *node;            /* Borrowed. */
    const struct device *device;                /* Borrowed. */
    struct occupancy occupancy;                 /* All of its work counts as WORK_compute. */
    struct row_ranking *activity;               /* Borrowed. Its pinned rows are those of `idle`. */
    struct named_row idle[ENGINE_GAP_BINS + 1]; /* The bins of gaps, and then the edges. */
};

enum engine_kind engine_kind_of(const struct event *start);

/*
 * Takes work in the order of its start, cut to the node's span. Returns the time that no earlier
 * work covers.
 */
uint64_t engine_occupy(struct engine *engine, uint64_t start_ns, uint64_t end_ns);

/* Call this once the engine has all its work. It completes the rows of idle time. */
void engine_finish(struct engine *engine);

static inline uint64_t engine_busy_ns(const struct engine *engine)
{
    return engine->occupancy.total_ns[WORK_compute];
}

/* The time that shares are of: from the first to the last work of any engine of the node. */
static inline uint64_t engine_span_ns(const struct engine *engine)
{
    return engine->node->work.last_ns - engine->node->work.first_ns;
}

/* Such as "GPU 3" or "GPU 3, host to device". Free the result with g_free(). */
char *engine_title(const struct engine *engine);

#endif
