/* Finds the runs that have been given twice, as copies or in several forms. */
#ifndef ROCM_LTTNG_INPUT_DUPLICATES_H
#define ROCM_LTTNG_INPUT_DUPLICATES_H

#include "replay/input/run.h"

/* Sets `originals[i]` to the run that counts in place of `runs[i]`, if there is one. */
int duplicates_find(const GPtrArray *runs, const struct run **originals,
                    const struct read_settings *settings, struct error *error);

#endif
