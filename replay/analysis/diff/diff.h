/*
 * Compares two runs. It takes the median step of each, and divides the difference exactly among
 * kernels, exposed communication, copies and idle causes. docs/diff.md has the method.
 */
#ifndef ROCM_LTTNG_ANALYSIS_DIFF_DIFF_H
#define ROCM_LTTNG_ANALYSIS_DIFF_DIFF_H

#include "replay/analysis/diff/kernel_catalog.h"
#include "replay/analysis/driver.h"
#include "replay/analysis/steps/steps.h"

enum diff_side_index {
    SIDE_BASE,
    SIDE_NEW,
    SIDE_COUNT,
};

enum {
    DIFF_ANALYSES = 5,
    DIFF_WARNINGS_MAX = 8,
};

/* One of the two runs. It starts zeroed, and owns all of this. */
struct diff_side {
    struct driver driver;
    struct idle *idle;
    struct idle *unfiltered_idle; /* For the late ranks, which a filter may leave out; or NULL. */
    struct ranks *ranks;
    struct steps *steps;
    struct kernel_catalog *catalog;
};

/*
 * Once the driver is open, gives the analyses to run and returns their number. With `is_whole` they
 * look for no steps.
 */
unsigned diff_side_prepare(struct diff_side *side, bool is_whole,
                           struct analysis analyses[DIFF_ANALYSES]);
void diff_side_clear(struct diff_side *side);

/* After they have run. */
bool diff_side_has_steps(const struct diff_side *side);

struct time_change {
    struct step_part part; /* Of either side: it gives the kind and the names. */
    char *name;            /* Owned: what scripts see. */
    int64_t ns[SIDE_COUNT];
    double variance[SIDE_COUNT];
    double noise_ns; /* Half the width of the change's 99% interval; NaN if it is unknown. */
};

struct kernel_change {
    const struct catalog_kernel *kernel;
    const char *change;       /* "appeared", "vanished", or the property that changed. */
    char *values[SIDE_COUNT]; /* Owned: that property's; or NULL. */
};

struct diff_warning {
    const char *kind;
    char *message; /* Owned. */
};

/* It starts zeroed, and borrows the sides. */
struct diff {
    const struct diff_side *sides;
    const struct step_kind *kinds[SIDE_COUNT]; /* The steps that are compared. */
    struct time_change total;
    GPtrArray *changes; /* Of `struct time_change`, the largest first. They add up to the total. */
    GArray *kernels;    /* Of `struct kernel_change`, the kernel with the most time first. */
    struct diff_warning warnings[DIFF_WARNINGS_MAX];
    unsigned warning_count;
};

/* Fails if there is nothing to compare. */
int diff_compare(struct diff *diff, const struct diff_side sides[SIDE_COUNT], struct error *error);
void diff_clear(struct diff *diff);

static inline int64_t change_ns(const struct time_change *change)
{
    return change->ns[SIDE_NEW] - change->ns[SIDE_BASE];
}

/* False only if the noise is known, and could explain the change. */
static inline bool change_is_beyond_noise(const struct time_change *change)
{
    return !(fabs((double)change_ns(change)) <= change->noise_ns);
}

double diff_percent(const struct diff *diff, double ns);

/* True if the new run is slower by more than this, and beyond noise. */
bool diff_exceeds(const struct diff *diff, double limit_percent);

extern const char *const diff_side_titles[SIDE_COUNT];

/* The result has two parts. `limit_percent` is NaN if there is none, and a `top` of 0 means all. */
void diff_write_verdict(struct result *result, const struct diff *diff, double limit_percent);
void diff_write_details(struct result *result, const struct diff *diff, unsigned top);

/* The same as one web page. */
void diff_write_page(FILE *out, const struct diff *diff, double limit_percent);

#endif
