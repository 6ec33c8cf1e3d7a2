/*
 * The analysis of which code owns the GPU's time. A range's GPU time is that of the work which its
 * thread launched inside it, whenever that work ran. It goes in two steps, in fixed memory:
 *
 *   ranges.c        sums the work by its path: the ranges that were open at its launch
 *   range_totals.c  adds each path's sums to every name on it, or to the tree of paths
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANGES_RANGES_H
#define ROCM_LTTNG_ANALYSIS_RANGES_RANGES_H

#include "replay/analysis/idle/idle.h"
#include "replay/render/result.h"

struct range_settings {
    const struct read_settings *input; /* Borrowed. */
    unsigned top;                      /* The most names, and lines of the tree; or 0 for all. */
    bool is_tree;                      /* People get the tree, and scripts the list of names. */
    bool by_shapes;                    /* Operators with different input shapes stay apart. */
};

struct ranges;

/* It listens to `idle`, whose analysis must come after this one in the driver's list. */
struct ranges *ranges_create(const struct range_settings *settings, struct idle *idle);
void ranges_destroy(struct ranges *ranges);
struct analysis ranges_analysis(struct ranges *ranges);

/* True if some range launched work, or was charged with idle time. */
bool ranges_have_gpu_time(const struct ranges *ranges);

/* Writes the section `ranges`: the tree, or a row for each name. */
int ranges_write(struct result *result, const struct ranges *ranges, struct error *error);

#endif
