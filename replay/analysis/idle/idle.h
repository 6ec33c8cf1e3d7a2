/*
 * The analysis that says why the GPUs were idle. Create it, give idle_analysis() to the driver, and
 * then read the results. docs/idle.md has the method. Each node goes through three steps:
 *
 *   gaps.c       finds the gaps between each GPU's kernels, while the events are read
 *   intervals.c  joins each part of a gap to the call that launched the next work
 *   attribute.c  goes through the gaps and the threads' activity in time order, and names the
 * causes
 *
 * totals.c sums the causes for each GPU and for the longest gaps. Memory stays fixed throughout.
 */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_IDLE_H
#define ROCM_LTTNG_ANALYSIS_IDLE_IDLE_H

#include "replay/analysis/analysis.h"
#include "replay/analysis/devices.h"
#include "replay/analysis/idle/cause.h"

/* A node that has a kernel or a copy. */
struct idle_node {
    const struct node *node;
    unsigned index; /* Among the inputs' nodes. */
    struct clock_plan clock;
    const struct sched_source *source; /* Or NULL. */
    struct window span; /* From its first call, marker or work to its last, within the window. */
    GPtrArray *gpus;    /* Of `struct idle_gpu`, by number: those that the filter chooses. */
    struct devices *devices;
};

struct idle_gpu {
    const struct idle_node *node;
    const struct device *device;
    unsigned index;            /* No other GPU of any node has the same. They count from 0. */
    struct window span;        /* From its first work to the end of its last, within the window. */
    uint64_t busy_ns, idle_ns; /* They add up to the span. */
    uint64_t gap_count;
    uint64_t kind_ns[IDLE_KIND_COUNT]; /* They add up to idle_ns. */

    uint64_t communication_ns; /* The part of busy_ns with collectives but no compute kernel. */
    uint64_t evicted_busy_ns;  /* The part of busy_ns in which the kernel's queue was evicted. */
    const char *eviction_name; /* Of the first such eviction; or NULL. */
    /* Where the thread that it waited for longest could run, such as "0-7" and "0"; or NULL. */
    const char *cpus, *numa_nodes;
};

/* A time in which no kernel ran on a GPU, cut to the window. */
struct idle_gap {
    const struct idle_gpu *gpu;
    uint64_t begin_ns, end_ns;
    const char *work; /* The kernel that ended it, or the GPU's last copy. */
    bool is_copy;
    const char *call; /* That launched the work; NULL if it was not recorded. */
    int32_t pid;      /* Of the launching thread. */
    int64_t tid;
    const GArray *causes; /* Of `struct idle_cause`, the longest first. They fill the gap. */
    int32_t rank;         /* Of the launching process; or EVENT_UNKNOWN. */
};

/* A part of a gap that has one cause. The texts of the cause are borrowed. */
struct idle_interval {
    const struct idle_gpu *gpu; /* Its span and its sums are not final yet. */
    struct window gap;
    uint64_t begin_ns, end_ns;
    struct idle_cause cause; /* Its `ns` is the length of the interval. */
    /* The thread that launched the next work, or during a copy the one that asked for the copy. */
    uint32_t run;
    int32_t pid;
    int64_t tid;
    uint64_t marker_tag; /* See idle_tag_markers(). It is 0 if the cause has no marker. */
    int32_t agent;       /* The GPU's number in that run. */
};

/* A time in which a thread had one Linux state. */
struct thread_interval {
    unsigned node_index;
    uint32_t run;
    int32_t pid;
    int64_t tid;
    uint64_t begin_ns, end_ns;
    const struct thread_state *state;
};

typedef int thread_listener(void *context, const struct thread_interval *interval,
                            struct error *error);

typedef int idle_listener(void *context, const struct idle_interval *interval, struct error *error);

struct idle;

/* Borrows the settings. It keeps the `top` longest gaps of each node, or with 0 all of them. */
struct idle *idle_create(const struct read_settings *settings, unsigned top);
void idle_destroy(struct idle *idle);

/*
 * Adds a function that gets every idle interval of the chosen GPUs. It is called during this
 * analysis's end_node(), so after all of the node's events and before the end_node() of any
 * analysis that comes later. The intervals of one GPU come in time order, and never overlap. Those
 * of different GPUs are interleaved in no fixed order.
 */
void idle_listen(struct idle *idle, idle_listener *listener, void *context);

/*
 * Sets a function that gets the Linux states of every thread that makes calls, from its first call
 * or range to the end of its last, whether or not a GPU was waiting. It too is called during
 * end_node().
 */
void idle_listen_to_threads(struct idle *idle, thread_listener *listener, void *context);

/*
 * When the analysis takes a marker range, it stores the value at `tag` with it, and gives it back
 * in the intervals that have that range as their marker. An earlier analysis can set the value.
 */
void idle_tag_markers(struct idle *idle, const uint64_t *tag);

struct analysis idle_analysis(struct idle *idle);

/* Of `struct idle_node`: those that have a chosen GPU. A node is added by its end_node(). */
const GPtrArray *idle_nodes(const struct idle *idle);

/*
 * The functions below are for after the driver has run. What they give lasts until the next call.
 */

/* Of `struct idle_cause`, the longest first. They add up to the GPU's idle_ns. NULL on failure. */
const GArray *idle_gpu_causes(struct idle *idle, const struct idle_gpu *gpu, struct error *error);

/*
 * These go through a node's longest gaps, the longest first. The first returns how many there are.
 * The second returns 1 with a gap, 0 at the end, or -1. Do not call idle_gpu_causes() in between.
 */
uint64_t idle_seek_gaps(struct idle *idle, const struct idle_node *node);
int idle_next_gap(struct idle *idle, const struct idle_gap **gap, struct error *error);

/* The date that a replay gives to one of the node's times. */
static inline int64_t idle_unix_ns(const struct idle_node *node, uint64_t time_ns)
{
    const struct clock_plan *plan = &node->clock;
    return (int64_t)(time_ns + (uint64_t)plan->shift.ns + (uint64_t)plan->anchor.offset_ns);
}

#endif
