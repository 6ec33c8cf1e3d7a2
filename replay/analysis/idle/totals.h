/* Sums idle time by cause, for each GPU and for each of the longest gaps, in fixed memory. */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_TOTALS_H
#define ROCM_LTTNG_ANALYSIS_IDLE_TOTALS_H

#include "replay/analysis/idle/idle.h"

struct idle_totals;

struct idle_totals *idle_totals_create(const char *temp_dir, unsigned top);
void idle_totals_destroy(struct idle_totals *totals);

/*
 * For each node: add its gaps, then their launches and intervals. A gap has no call or causes yet.
 */
void idle_totals_add_gap(struct idle_totals *totals, const struct idle_gap *gap);
void idle_totals_add_launch(struct idle_totals *totals, const struct idle_gpu *gpu,
                            struct window gap, const char *call, int64_t tid);
void idle_totals_add_interval(struct idle_totals *totals, const struct idle_interval *interval);

int idle_totals_finish(struct idle_totals *totals, struct progress *progress, struct error *error);

/* These do the work of the functions of idle.h that have the same endings. */
const GArray *idle_totals_gpu_causes(struct idle_totals *totals, const struct idle_gpu *gpu,
                                     struct error *error);
uint64_t idle_totals_seek_gaps(struct idle_totals *totals, const struct idle_node *node);
int idle_totals_next_gap(struct idle_totals *totals, const struct idle_gap **gap,
                         struct error *error);

#endif
