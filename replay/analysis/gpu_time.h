/*
 * The analysis that divides each GPU's time, from its first work to the end of its last, among
 * compute, exposed communication, copies and nothing. occupancy.h has the rule.
 */
#ifndef ROCM_LTTNG_ANALYSIS_GPU_TIME_H
#define ROCM_LTTNG_ANALYSIS_GPU_TIME_H

#include "replay/analysis/analysis.h"
#include "replay/analysis/devices.h"
#include "replay/analysis/occupancy.h"
#include "replay/render/result.h"

enum {
    /* A chart of use over time divides a node's span into this many slices. */
    GPU_TIME_SLICES = 240
};

struct gpu_split {
    const struct node *node;
    struct window node_span; /* Of all the node's events, within the window. */
    const struct device *device;
    struct window work;                  /* Within the window. */
    uint64_t ns[WORK_KIND_COUNT];        /* They add up to the length of `work`. */
    uint64_t (*slices)[WORK_KIND_COUNT]; /* The same for each slice; or NULL. */
};

struct gpu_time;

struct gpu_time *gpu_time_create(bool keeps_slices);
void gpu_time_destroy(struct gpu_time *time);
struct analysis gpu_time_analysis(struct gpu_time *time);

/* Of `struct gpu_split`. A node's are added by its end_node(). finish() orders them by rank. */
const GPtrArray *gpu_time_splits(const struct gpu_time *time);

/* Finds the GPU that another analysis knows as `device`. Returns NULL if it had no work. */
const struct gpu_split *gpu_time_find(const struct gpu_time *time, const struct node *node,
                                      const struct device *device);

/* Sums each kind over all the GPUs, and returns the sum of those. */
uint64_t gpu_time_totals(const struct gpu_time *time, uint64_t ns[WORK_KIND_COUNT]);

/* The span of a node's events, cut to the window. */
struct window gpu_time_span_of(const struct node_view *view);

/* The length of each slice of a span. The last slices may reach past its end. */
static inline uint64_t gpu_time_slice_ns(const struct window *span)
{
    return (span->last_ns - span->first_ns) / GPU_TIME_SLICES + 1;
}

/* Adds the part of an interval that lies in each slice of a span to slices[i * stride]. */
void gpu_time_spread(uint64_t *slices, size_t stride, const struct window *span, uint64_t begin_ns,
                     uint64_t end_ns);

/*
 * Writes the section `gpu_time`. If there are more GPUs than `limit`, and that is not 0, people see
 * their mean and the ones that differ most from it.
 */
void gpu_time_write(struct result *result, const struct gpu_time *time, unsigned limit);

#endif
