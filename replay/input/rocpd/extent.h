/* Finds a run's first and last times, from the columns of times alone. */
#ifndef ROCM_LTTNG_ROCPD_EXTENT_H
#define ROCM_LTTNG_ROCPD_EXTENT_H

#include "replay/input/rocpd/crew.h"

/* Widens the `extent` of the intakes' censuses. */
int extent_measure(struct crew *crew, struct error *error);

#endif
