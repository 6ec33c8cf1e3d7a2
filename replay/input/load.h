/* What the reader hands to an input format. */
#ifndef ROCM_LTTNG_INPUT_LOAD_H
#define ROCM_LTTNG_INPUT_LOAD_H

#include "replay/model/census.h"
#include "replay/order/sorter.h"

/* All borrowed. */
struct load {
    struct sorter *events; /* Filled through timeline_store(). */
    struct census *census;
    struct progress *progress;
    const char *temp_dir;
    unsigned workers;
    int64_t boottime_lead_ns; /* See reader_set_boottime_lead(). */
};

#endif
