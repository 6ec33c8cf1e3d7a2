/*
 * Finds the gaps between the kernels of each GPU of a node, and adds their parts to the intervals.
 */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_GAPS_H
#define ROCM_LTTNG_ANALYSIS_IDLE_GAPS_H

#include "replay/analysis/idle/intervals.h"

struct gap_finder;

/*
 * It adds an `idle_gpu` to `all_gpus` for each device that it meets, in the order of the devices'
 * indexes. `filter` chooses GPUs, and gaps by the work that ends them. All is borrowed.
 */
struct gap_finder *gap_finder_create(struct idle_node *node, GPtrArray *all_gpus,
                                     struct node_intervals *intervals, struct filter *filter);
void gap_finder_destroy(struct gap_finder *finder);

/* Takes the starts of kernels and copies, in time order. */
int gap_finder_add(struct gap_finder *finder, const struct event *work, struct error *error);

/* Takes the start of an eviction, a page fault or a migration, in order with the work. */
int gap_finder_add_driver_event(struct gap_finder *finder, const struct event *event,
                                struct error *error);

/* Ends each GPU's last gap, and lists the chosen GPUs in the node. */
int gap_finder_finish(struct gap_finder *finder, struct error *error);

#endif
