/* Medians, quantiles and a line fit, none of which a few wrong samples can move far. */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_ROBUST_STATS_H
#define ROCM_LTTNG_ANALYSIS_RANKS_ROBUST_STATS_H

#include <stddef.h>

/* No two working clocks drift apart faster than this. */
#define DRIFT_MAX 500e-6

/* The size that a share of the values' distances from `centre` do not exceed. `count` is not 0. */
double distance_quantile(const double *values, size_t count, double centre, double share);

double median_of(const double *values, size_t count);

/* A measurement of a clock's offset at some time. */
struct clock_sample {
    double time_ns, offset_ns;
    double weight;
};

struct fitted_line {
    double offset_ns, drift; /* The offset is that at time 0. */
    double scale_ns;         /* How far the samples that fit it best lie from it. */
};

/*
 * Fits a line that up to two thirds of stray samples cannot move. It starts from the drift in
 * `line`, and keeps the drift small where the samples say little about it. `count` is not 0.
 */
void fit_robust_line(struct fitted_line *line, const struct clock_sample *samples, size_t count);

#endif
