/* A strip of a chart: what some GPUs did in each slice of a time, as stacked colours. */
#ifndef ROCM_LTTNG_RENDER_REPORT_STRIP_H
#define ROCM_LTTNG_RENDER_REPORT_STRIP_H

#include <stdio.h>

#include "replay/analysis/gpu_time.h"

/* From the bottom up. What is left above them is idle. */
enum strip_layer {
    LAYER_compute,
    LAYER_copy,
    LAYER_communication,
    LAYER_waiting,
    LAYER_COUNT,
};

/* It starts zeroed. */
struct strip {
    struct window span;
    unsigned gpus;
    double ns[GPU_TIME_SLICES][LAYER_COUNT];
};

static inline uint64_t window_length_ns(const struct window *span)
{
    return span->last_ns - span->first_ns;
}

/* Adds one GPU. `waits` has the part of its communication in each slice that was waiting. */
void strip_add(struct strip *strip, const uint64_t (*slices)[WORK_KIND_COUNT],
               const uint64_t *waits);

/* Writes a cell of a grid of class "strips", whose full width stands for `scale_ns`. */
void strip_write(const struct strip *strip, uint64_t scale_ns, FILE *out);

/* Writes the row of that grid that labels the time from 0 to `scale_ns`. */
void strip_write_axis(uint64_t scale_ns, FILE *out);

/* Names the colours. */
void strip_write_legend(bool has_communication, bool has_waits, FILE *out);

#endif
