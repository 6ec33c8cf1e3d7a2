#include "replay/analysis/ranks/robust_stats.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "replay/base/numbers.h"

enum {
    FIT_ROUNDS = 6
};

/* Two crystal oscillators usually differ by this much. The fit needs evidence for more. */
#define DRIFT_TYPICAL 50e-6

static int compare_doubles(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

double distance_quantile(const double *values, size_t count, double centre, double share)
{
    g_autofree double *distances = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(values[i] - centre);
    qsort(distances, count, sizeof *distances, compare_doubles);
    return distances[(size_t)(share * (double)count)];
}

double median_of(const double *values, size_t count)
{
    g_autofree double *sorted = g_memdup2(values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

/* The middle of the narrowest range that holds a third of the values. It sorts them. */
static double mode_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    size_t width = count < 6 ? count - 1 : count / 3;
    size_t best = 0;
    for (size_t i = 1; i + width < count; i++) {
        if (values[i + width] - values[i] < values[best + width] - values[best])
            best = i;
    }
    return values[best + width / 2];
}

/* Iteratively reweighted least squares, with Cauchy's weights. */
void fit_robust_line(struct fitted_line *line, const struct clock_sample *samples, size_t count)
{
    g_autofree double *residuals = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        residuals[i] = samples[i].offset_ns - line->drift * samples[i].time_ns;
    line->offset_ns = mode_of(residuals, count);
    for (unsigned round = 0; round < FIT_ROUNDS; round++) {
        for (size_t i = 0; i < count; i++)
            residuals[i] =
                samples[i].offset_ns - line->offset_ns - line->drift * samples[i].time_ns;
        line->scale_ns =
            fmax(4 * distance_quantile(residuals, count, 0, count < 9 ? 0.5 : 0.33), 100);
        double total = 0;
        double mean_time = 0;
        double mean_residual = 0;
        double variance = 0;
        double covariance = 0;
        for (size_t i = 0; i < count; i++) {
            double weight = samples[i].weight / (1 + pow(residuals[i] / line->scale_ns, 2));
            double from_mean = samples[i].time_ns - mean_time;
            total += weight;
            mean_time += weight / total * from_mean;
            mean_residual += weight / total * (residuals[i] - mean_residual);
            variance += weight * from_mean * (samples[i].time_ns - mean_time);
            covariance += weight * from_mean * (residuals[i] - mean_residual);
        }
        double prior = pow(line->scale_ns / DRIFT_TYPICAL, 2) * total / (double)count;
        double drift = (covariance + variance * line->drift) / (variance + prior);
        drift = CLAMP(drift, -DRIFT_MAX, DRIFT_MAX);
        line->offset_ns += mean_residual - (drift - line->drift) * mean_time;
        line->drift = drift;
    }
}
