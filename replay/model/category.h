/* Which API channel a profiler's category belongs to. */
#ifndef ROCM_LTTNG_MODEL_CATEGORY_H
#define ROCM_LTTNG_MODEL_CATEGORY_H

#include <stdbool.h>

#include "tp/event.h"

/* CHANNEL_region for a category with no channel of its own. */
enum channel category_channel(const char *category);

/* True for the regions in which rocprofiler-systems stores GPU work a second time. */
bool category_repeats_work(const char *category);

#endif
