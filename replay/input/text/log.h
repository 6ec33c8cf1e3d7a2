/* Turns the records of a log into events. */
#ifndef ROCM_LTTNG_TEXT_LOG_H
#define ROCM_LTTNG_TEXT_LOG_H

#include "replay/input/roster.h"
#include "replay/input/text/lines.h"

/* Reads all the lines into the first intake, as its task 0. */
int log_store(struct lines *lines, const struct load *load, struct pool *pool,
              struct roster *roster, struct error *error);

#endif
