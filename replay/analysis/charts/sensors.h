/* The GPUs' power, temperature and clock rate over time, for the report's charts. */
#ifndef ROCM_LTTNG_ANALYSIS_CHARTS_SENSORS_H
#define ROCM_LTTNG_ANALYSIS_CHARTS_SENSORS_H

#include "replay/analysis/gpu_time.h"

enum sensor_kind {
    SENSOR_POWER,
    SENSOR_TEMPERATURE,
    SENSOR_CLOCK,
    SENSOR_KIND_COUNT,
};

/* All the sensors of one kind, in each slice of their nodes' spans. */
struct sensor_range {
    unsigned sensors;
    char units[16]; /* It may be empty. */
    struct {
        unsigned count; /* Of the sensors that have had a reading by then. */
        double least, most;
    } slices[GPU_TIME_SLICES];
};

/* It starts zeroed. */
struct sensors {
    struct sensor_range kinds[SENSOR_KIND_COUNT];
    struct window span;   /* Of the present node. */
    GHashTable *readings; /* Owned: those of the present node. */
};

void sensors_clear(struct sensors *sensors);
struct analysis sensors_analysis(struct sensors *sensors);

#endif
