/*
 * Tells by its name whether GPU work is compute, communication or a copy. This is the only table of
 * the names of collective kernels.
 */
#ifndef ROCM_LTTNG_ANALYSIS_GPU_WORK_H
#define ROCM_LTTNG_ANALYSIS_GPU_WORK_H

#include "replay/analysis/occupancy.h"
#include "replay/model/event_class.h"

/*
 * From now on, in the whole process, a kernel is also a collective if its name contains this text,
 * in which * stands for any characters and ? for one. Call it before any analysis runs.
 */
void collective_add_pattern(const char *pattern);

enum work_kind kernel_kind_of(const char *name);

/* Takes the start of a kernel or of a copy. It remembers names, so it is quick for every kernel. */
enum work_kind work_kind_of(const struct event *start);

#endif
