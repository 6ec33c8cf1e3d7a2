/* Turns the records of a log into events. */
#ifndef ROCM_LTTNG_INPUT_LOG_EVENTS_H
#define ROCM_LTTNG_INPUT_LOG_EVENTS_H

#include <stdio.h>

#include "replay/input/format.h"

/* Reads the first `size_bytes` of a log into the load's first sink, and closes the file. */
int log_load(FILE *file, uint64_t size_bytes, const char *program, const struct load *load,
             struct error *error);

#endif
