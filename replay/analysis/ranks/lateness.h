/*
 * Says why the latest member of a collective was late. It compares what that rank's GPU did since
 * the members were last in step with what a typical peer's did, and shares the others' waits among
 * the things that it had more of.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_LATENESS_H
#define ROCM_LTTNG_ANALYSIS_RANKS_LATENESS_H

#include "replay/analysis/ranks/matcher.h"

struct lateness;

struct lateness *lateness_create(struct job *job);
void lateness_destroy(struct lateness *lateness);

/*
 * Takes every collective, in order. The members of `collective` are the kernels of `match`. It sets
 * the collective's `cause`, and if the collective `counts` adds its causes to the late rank's.
 */
void lateness_add(struct lateness *lateness, const struct match *match,
                  struct collective *collective, bool counts);

/* Fills in each rank's `causes`. */
void lateness_finish(struct lateness *lateness);

/* How long compute kernels ran on the GPU between two times. */
uint64_t gpu_compute_between(const struct job *job, struct job_gpu *gpu, uint64_t begin_ns,
                             uint64_t end_ns);

#endif
